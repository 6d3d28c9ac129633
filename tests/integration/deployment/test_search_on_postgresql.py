"""Tests phrase search on PostgreSQL, which uses different query plans for common and rare phrases."""

from clinreview.database import MAX_SORTED_ROWS
from nlp_engine.document import Document
from tests.support.installation import Installation


def test_common_and_rare_phrases_return_their_notes_in_order(postgres, tmp_path):
    texts = [
        "Dizzy, no rash." if index % 500 == 7 else "Fever." if index % 2 else "Well."
        for index in range(3 * MAX_SORTED_ROWS)
    ]
    site = Installation(tmp_path / "home", DATABASE_URL=postgres.create_database())
    api = site.load([Document(name=f"n{index}", text=text) for index, text in enumerate(texts)])
    with site.run_server(workers=0):
        for word, is_exact in (("fever", False), ("dizzy", True)):
            matching_names = [f"n{index}" for index, text in enumerate(texts) if word in text.lower()]
            for sort, expected in (("", matching_names), ("name", sorted(matching_names))):
                query = {"q": word, "sort": sort}
                page = api.get("notes/", params=query).json()
                assert [note["name"] for note in page["results"]] == expected[:50]
                assert (page["count"], page["count_is_exact"]) == (min(len(matching_names), 1000), is_exact)
                before, note, after = (note["id"] for note in page["results"][2:5])
                assert api.get(f"notes/{note}/neighbours/", params=query).json() == {"previous": before, "next": after}
        assert api.get("notes/", params={"q": "gout"}).json()["results"] == []
        for search_text, count in (("gout OR diz* | izz*", 6), ("no ras* OR gout", 6), ("izz* OR ever*", 0)):
            assert api.get("notes/", params={"q": search_text}).json()["count"] == count
