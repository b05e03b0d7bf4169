from hypothesis import given
from hypothesis import strategies as st

from seecite.core.passages import passages, sentences


@given(st.text("ab 销.\n", max_size=400), st.integers(4, 30))
def test_passages_and_sentences_lose_no_text(content, words):
    for spans in (passages(content, words), sentences(content)):
        assert "".join("".join(content[start:end].split()) for start, end in spans) == "".join(content.split())
