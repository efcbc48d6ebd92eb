from engine.comments.examples import mask_examples


def test_printed_doctest_output_is_not_a_tag():
    doctest = ">>> print(convert(text))\nSummary.\n<BLANKLINE>\n:param size: the size\n"
    assert mask_examples(f"{doctest}\n:param text: the input").count(":param") == 1
