"""Each release format, from its files to codes, hierarchy and retirement. All rows are invented."""

import pytest

from nlp_engine.document import Link
from nlp_engine.errors import UserError
from nlp_engine.lexical.readers.vocabulary import VocabularyReadContext
from nlp_engine.linking import CodedConcept, ConceptLinker
from tests.support.terminologies import import_terminologies


def join_rows(*rows):
    return "".join(row.replace(";", "\t") + "\n" for row in rows)


OBO = """format-version: 1.2
[Term]
id: TOY:1
name: quux fever
alt_id: TOY:7
is_a: TOY:3 ! a cycle
[Term]
id: TOY:2
name: red quux fever
is_a: TOY:1 ! quux fever
[Term]
id: TOY:3
name: dark red quux fever
is_a: TOY:2
[Term]
id: TOY:9
name: old fever
is_obsolete: true
replaced_by: TOY:2
"""
RXNORM = {
    "rrf/RXNCONSO.RRF": join_rows(
        "11|ENG||||||1||||MMSL|GN|d1|zorb base||N||",
        "11|ENG||||||2||||RXNORM|IN|11|zorbamide||N|4096|",
        "12|ENG||||||3||||RXNORM|SCDC|12|zorbamide 10 MG||N|4096|",
        "13|ENG||||||4||||RXNORM|SY|13|zorbamide 10 MG Tab||N||",
        "13|ENG||||||5||||RXNORM|SCD|13|zorbamide 10 MG Oral Tablet||N|4096|",
        "14|ENG||||||6||||RXNORM|SCD|14|zorbamide 5 MG Oral Tablet||O||",
        "15|ENG||||||7||||MMSL|CD|d2|not a normalized drug||N||",
    ),
    "rrf/RXNREL.RRF": join_rows(
        "11||CUI|RO|12||CUI|has_ingredient|1||RXNORM|||||4096|",
        "12||CUI|RO|11||CUI|ingredient_of|2||RXNORM|||||4096|",
        "12||CUI|RO|13||CUI|consists_of|3||RXNORM|||||4096|",
    ),
    "rrf/RXNCUI.RRF": join_rows("9|RXNORM_04AC_050210F|RXNORM_06AC_060901F|1|11|"),
    "prescribe/rrf/RXNCONSO.RRF": join_rows("11|ENG||||||2||||RXNORM|IN|11|zorbamide||N|4096|"),
    "Readme.txt": "Release notes\n",
}
LOINC = {
    "Loinc.csv": join_rows(
        '"LOINC_NUM","COMPONENT","SYSTEM","CLASSTYPE","STATUS","SHORTNAME","LONG_COMMON_NAME","COMMON_TEST_RANK"',
        '"1-1","Zorbose","Urine","1","ACTIVE","Zorb Ur","Zorbose [Mass/volume] in Urine","0"',
        '"2-2","Zorbose","Ser/Plas","1","ACTIVE","Zorb SerPl","Zorbose [Mass/volume] in Serum or Plasma","4"',
        '"3-3","Zorbose","Bld","1","DEPRECATED","Zorb Bld","Deprecated Zorbose in Blood","0"',
    ),
    "MapTo.csv": join_rows('"LOINC","MAP_TO","COMMENT"', '"3-3","2-2",""'),
    "ComponentHierarchyBySystem.csv": join_rows(
        "PATH_TO_ROOT,SEQUENCE,IMMEDIATE_PARENT,CODE,CODE_TEXT", ",1,,LP1-1,Sugars", "LP1-1,1,LP1-1,1-1,Zorb Ur"
    ),
}
ATHENA = {
    "CONCEPT.csv": join_rows(
        "concept_id;concept_name;domain_id;vocabulary_id;concept_class_id;standard_concept;concept_code;"
        "valid_start_date;valid_end_date;invalid_reason",
        "30;Quux ailment, unspecified;Condition;ICD10CM;4-char billing code;;Q11.9;19700101;20991231;",
        '10;"Quux fever;Condition;SNOMED;Disorder;S;555001;19700101;20991231;',
        "20;Red quux fever;Condition;SNOMED;Disorder;S;555002;19700101;20991231;",
        "40;Old fever;Condition;SNOMED;Disorder;;555003;19700101;20100101;U",
        "x;Broken;Condition;SNOMED;Disorder;S;555004;19700101;20991231;",
    ),
    "CONCEPT_SYNONYM.csv": join_rows(
        "concept_id;concept_synonym_name;language_concept_id", "20;Crimson zorb;4180186", "20;Fiebre roja;4182511"
    ),
    "CONCEPT_RELATIONSHIP.csv": join_rows(
        "concept_id_1;concept_id_2;relationship_id;valid_start_date;valid_end_date;invalid_reason",
        "30;10;Maps to;19700101;20991231;",
        "20;10;Is a;19700101;20991231;",
        "40;20;Concept replaced by;19700101;20991231;",
    ),
    "DOMAIN.csv": join_rows("domain_id;domain_name;domain_concept_id", "Condition;Condition;19"),
}
ANCESTORS = join_rows(
    "ancestor_concept_id;descendant_concept_id;min_levels_of_separation;max_levels_of_separation",
    "10;10;0;0",
    "10;20;1;1",
)
SNOMED = {
    "sct2_Description_Snapshot.txt": join_rows(
        "id;effectiveTime;active;moduleId;conceptId;languageCode;typeId;term;caseSignificanceId",
        "900001;20200131;1;1;100001;en;900000000000003001;Quux fever (disorder);1",
        "900002;20200131;1;1;100002;en;900000000000003001;Red quux fever (disorder);1",
    ),
    "sct2_Concept_Snapshot.txt": join_rows(
        "id;effectiveTime;active;moduleId;definitionStatusId", "100009;20200131;0;1;1"
    ),
    "sct2_Relationship_Snapshot.txt": join_rows(
        "id;effectiveTime;active;moduleId;sourceId;destinationId;relationshipGroup;typeId;characteristicTypeId;modifierId",
        "800001;20200131;1;1;100002;100001;0;116680003;1;1",
        "800002;20200131;0;1;100009;100001;0;116680003;1;1",
    ),
}
UMLS = {
    "MRCONSO.RRF": join_rows(
        "C9000001|ENG|P|L1|PF|S1|Y|A1||||TOY|PT|X1|Quux fever|0|N||",
        "C9000002|ENG|P|L2|PF|S2|Y|A2||||TOY|PT|X2|Red quux fever|0|N||",
    ),
    "MRREL.RRF": join_rows("C9000001|A1|SCUI|CHD|C9000002|A2|SCUI|isa|R1||TOY|TOY|0|Y|N||"),
    "MRCUI.RRF": join_rows("C9000009|2008AA|SY|||C9000001|Y|"),
}


def open_terminology(files, directory, context=None):
    linker = ConceptLinker(lexicon=import_terminologies(files, directory, context=context))

    def link_phrases(*phrases):
        return [ranking.link and ranking.link.id for ranking in linker.rank_phrases(phrases, "concept")]

    return linker.get_terminology("concept"), link_phrases


def test_obo(tmp_path):
    terminology, link_phrases = open_terminology({"toy.obo": OBO}, tmp_path)
    assert terminology.find_descendants("TOY:1") == {"TOY:2", "TOY:3"}
    assert terminology.get_concept("TOY:9") == CodedConcept("TOY:9", "old fever", "toy", True, ("TOY:2",))
    assert list(map(terminology.is_retired, ["TOY:7", "TOY:1", "TOY:404"])) == [True, False, False]
    assert terminology.resolve_link(Link("TOY", "2")).name == "red quux fever"
    assert [concept.code for concept in terminology.search("2")] == ["TOY:2"]
    assert link_phrases("red quux fevers") == ["TOY:2"]
    assert not terminology.is_licensed


def test_newer_release_retires_a_code(tmp_path):
    older = import_terminologies({"toy.obo": "[Term]\nid: TOY:9\nname: old fever\n"}, tmp_path)
    assert ConceptLinker(lexicon=older).rank_phrases(["old fever"], "problem")[0].link.id == "TOY:9"
    linker = ConceptLinker(lexicon=import_terminologies({"toy.obo": OBO}, tmp_path, older))
    assert linker.get_terminology("problem").is_retired("TOY:9")
    assert "TOY:9" not in {item.link.id for item in linker.rank_phrases(["old fever"], "problem")[0].candidates}


def test_table_without_hierarchy(tmp_path):
    terminology, _ = open_terminology({"toy.csv": "code,term\nA1,Quux fever\n"}, tmp_path)
    assert (terminology.has_hierarchy, terminology.find_descendants("A1")) == (False, set())
    assert (terminology.get_name("A1"), terminology.get_concept("A")) == ("Quux fever", None)


def test_rxnorm(tmp_path):
    terminology, link_phrases = open_terminology(RXNORM, tmp_path)
    assert (terminology.title, terminology.is_licensed) == ("RxNorm", True)
    assert link_phrases("zorbamide", "zorb base", "zorbamide 10 mg tablet") == ["11", "11", "13"]
    assert terminology.get_name("13") == "zorbamide 10 MG Oral Tablet"
    assert (terminology.find_descendants("11"), terminology.find_descendants("12")) == ({"12", "13"}, {"13"})
    assert terminology.is_retired("14")
    assert terminology.get_concept("9").replacements == ("11",)
    assert terminology.get_concept("15") is None


def test_loinc(tmp_path):
    terminology, link_phrases = open_terminology(LOINC, tmp_path)
    assert (terminology.title, terminology.is_licensed) == ("LOINC", True)
    assert link_phrases("zorbose", "urine zorbose") == ["2-2", "1-1"]
    assert terminology.get_concept("3-3").replacements == ("2-2",)
    assert (terminology.get_name("LP1-1"), terminology.find_descendants("LP1-1")) == ("Sugars", {"1-1"})


@pytest.mark.parametrize("extra_files", [{}, {"CONCEPT_ANCESTOR.csv": ANCESTORS}])
def test_athena(tmp_path, extra_files):
    context = VocabularyReadContext()
    terminology, link_phrases = open_terminology(ATHENA | extra_files, tmp_path, context)
    assert (terminology.title, terminology.is_licensed) == ("OMOP", True)
    assert link_phrases("quux fever", "quux ailment", "crimson zorb", "fiebre roja") == ["10", "10", "20", None]
    assert terminology.map_source_code("ICD10CM", "Q11.9") == terminology.map_source_code("SNOMED", "555001") == ["10"]
    assert terminology.search("Q11.9")[0].code == "10"
    assert terminology.find_descendants("10") == {"20"}
    assert terminology.get_concept("40") == CodedConcept("40", "Old fever", "OMOP", True, ("20",))
    assert context.report.losses["Rows not read"].count == 1
    assert "CONCEPT.csv line 6" in context.report.describe(5)


@pytest.mark.parametrize(
    ("files", "parent", "child", "retired"),
    [(SNOMED, "100001", "100002", "100009"), (UMLS, "C9000001", "C9000002", "C9000009")],
)
def test_snomed_and_umls(tmp_path, files, parent, child, retired):
    terminology, link_phrases = open_terminology(files, tmp_path)
    assert link_phrases("quux fever") == [parent]
    assert terminology.find_descendants(parent) == {child}
    assert terminology.is_retired(retired)


def test_companion_file_alone_is_refused(tmp_path):
    with pytest.raises(UserError, match=r"CONCEPT_ANCESTOR.csv: it has no names.*CONCEPT.csv"):
        import_terminologies({"CONCEPT_ANCESTOR.csv": ANCESTORS}, tmp_path)
