import copy
import pickle

from arrayscore.errors import Code, InputError, Message, Option, filled


class Example(Code):
    NO_SCALE = "{path}: has no pixel size; give <mpp>, or run <tissue remove>"
    IN_ROW = "row {row}: {problem}"
    NOT_A_NUMBER = "{where}: {text!r} is no number"


def test_the_edge_names_the_options():
    message = Message(Example.IN_ROW, row=3, problem=Message(Example.NO_SCALE, path="a.png"))
    assert message == (
        "row 3: a.png: has no pixel size; give --mpp, or run 'arrayscore tissue remove'"
    )
    assert message.worded(str.upper) == (
        "row 3: a.png: has no pixel size; give MPP, or run TISSUE REMOVE"
    )
    assert message.options == ["mpp", "tissue remove"]


def test_a_users_text_is_never_taken_for_an_option():
    message = Message(Example.NOT_A_NUMBER, where=Option("cutoff"), text="<mpp> {0}")
    assert message == "--cutoff: '<mpp> {0}' is no number"
    assert message.options == ["cutoff"]


def test_an_error_keeps_its_code_on_the_way_from_a_worker():
    error = InputError(Example.NO_SCALE, path="a.png")
    for arrived in (pickle.loads(pickle.dumps(error)), copy.deepcopy(error)):
        assert str(arrived) == str(error)
        assert arrived.message.code is Example.NO_SCALE
        assert arrived.message.values == {"path": "a.png"}


def test_words_agree_with_their_number():
    text = "{count} {count:spot lies|spots lie} on {share:.0%} of {name}"
    assert filled(text, count=1, share=0.5, name="a|b") == "1 spot lies on 50% of a|b"
    assert filled(text, count=0, share=0.5, name="a") == "0 spots lie on 50% of a"
