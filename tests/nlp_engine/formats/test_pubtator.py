from tests.support.files import count_losses, list_quotes, read_files


def test_trailing_space_in_a_title_does_not_shift_offsets(tmp_path):
    corpus = read_files(tmp_path, {"p.txt": "1|t|Gout. \n1|a|Has gout. \n1\t10\t14\tgout\tDisease\tD1 \n"})
    assert (list_quotes(corpus.documents()[0]), count_losses(corpus.report)) == (["gout"], {})
