from tests.support.files import read_files


def test_relation_is_read_in_either_order_and_a_missing_file_is_unknown(tmp_path):
    pain, drug = 'c="pain" 1:0 1:0', 'c="asa" 1:1 1:1'
    files = {
        "n.txt": "Pain ASA",
        "n.con": f'{pain}||t="problem"\n{drug}||t="treatment"',
        "n.rel": f'{pain}||r="TrAP"||{drug}',
    }
    (note,) = read_files(tmp_path, files).documents()
    assert (note.relations[0].head, note.done) == ("T2", ("concepts", "relations"))
