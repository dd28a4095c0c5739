from tests.tokenizer.pitfalls import check, each_case
from wordsaw import Tokenizer


@each_case
def test_the_known_pitfalls_are_avoided(case, tmp_path):
    check(case, Tokenizer.from_pretrained, tmp_path)
