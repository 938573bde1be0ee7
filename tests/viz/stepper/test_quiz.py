"""The quiz, in real browsers, by keyboard alone."""

from tinygrad_lite import Value, relu, steps


def answer(page, text):
    page.keyboard.press("ControlOrMeta+a")
    page.keyboard.type(text)
    page.keyboard.press("Enter")
    return page.text_content("#feedback")


def two_paths():
    """y = x * 5 and z = x * y at x = 2. So ∂z/∂x gets 10, and then 2 × 5 more."""
    x = Value(2.0)
    y = x * 5
    z = x * y
    return steps(z, names=locals(), quiz=True)


def test_a_quiz_asks_before_it_tells_and_ends_with_a_score(visit):
    x = Value(7.0, "x")
    page = visit(steps((x * 3).log(), quiz=True))
    page.keyboard.press("End")
    assert page.text_content("#counter") == "3 / 4"
    assert "local derivative ∂log(x * 3)/∂(x * 3)?" in page.text_content("#question")
    assert "0.047" not in page.inner_text("body") and "1 /" not in page.inner_text("#explanation")
    assert answer(page, "1/21") == "Right."
    assert "0.047" not in page.text_content("#canvas")
    assert answer(page, "0,048") == "Right."
    assert "grad 0.0476" in page.text_content("#canvas")
    page.keyboard.press("Enter")
    assert answer(page, "4") == "That is not right. Try again."
    assert answer(page, "3") == "Right."
    page.keyboard.press("Tab")
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    assert page.text_content("#total") == "0.1429"
    assert page.text_content("#score") == "Your score: 2 of 4 right at the first try."
    page.click("#again")
    assert page.text_content("#counter") == "0 / 4" and page.text_content("#score") == ""


def test_the_usual_slips_are_recognised(visit):
    page = visit(two_paths(), "#step=5&marks=1111")
    for typed, hint in [("10", "whole contribution"), ("-5", "sign"), ("2", "data of this input")]:
        assert hint in answer(page, typed)
    assert answer(page, "5") == "Right."
    for typed, hint in [("10", "forgot to add"), ("15", "upstream"), ("12", "local derivative")]:
        assert hint in answer(page, typed)
    assert answer(page, "20") == "Right."
    assert "4 of 6" in page.text_content("#score")


def test_a_sensible_rounding_is_right(visit):
    page = visit(steps(Value(-3.0) * (-1 / 7), quiz=True))
    right = ["-0.14", "−0,143", " - 1 / 7 ", "-.1429", "-1.4e-1", "1/-7"]
    wrong = ["-0.15", "0.14", "-0.140", "0", "nan", "1/0"]
    unclear = ["-0.1", "", "a seventh", "1/2/3", "1.2.3"]
    for i, typed in enumerate([*right, *wrong, *unclear]):
        page.evaluate(f"location.hash = 'step=2&try={i}'")
        page.wait_for_function("!location.hash.includes('try')")
        page.fill("#answer", typed)
        page.keyboard.press("Enter")
        expected = "right" if typed in right else "wrong" if typed in wrong else "unclear"
        assert page.get_attribute("#feedback", "class") == expected, typed


def test_an_answer_from_the_rounded_numbers_on_the_page_is_right(visit):
    page = visit(steps(Value(6.0).tanh(), quiz=True), "#step=2")
    assert page.text_content("#rule").endswith("tanh(6) = 1")
    assert answer(page, "0") == "Right."


def test_a_small_slip_is_not_taken_for_rounding(visit):
    x = Value(1.0)
    page = visit(steps(x * 300 + x, quiz=True), "#step=5&marks=11111")
    assert "forgot to add" in answer(page, "300")
    assert answer(page, "301") == "Right."


def test_a_dead_relu_is_asked_about_and_the_edges_behind_it_are_not(visit):
    page = visit(steps(relu(Value(-1.0) * 2), quiz=True), "#step=3")
    assert "Nothing" not in page.inner_text("body") and not page.locator(".blocked").count()
    assert [answer(page, "0"), answer(page, "0")] == ["Right.", "Right."]
    assert "relu is flat" in page.text_content("#rule") and "2 of 2" in page.text_content("#score")


def test_reload_keeps_the_marks_and_a_wrong_try(visit):
    page = visit(two_paths(), "#step=3")
    answer(page, "10")
    answer(page, "99")
    page.reload()
    page.wait_for_selector("#question:has-text('2 of 6')")
    answer(page, "10")
    assert "marks=10" in page.url
