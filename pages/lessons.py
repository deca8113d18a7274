"""What do I show a class?"""

import streamlit as st

from diffusion_ui.display import chart, literal
from diffusion_ui.lessons import Lesson, all_lessons
from diffusion_ui.serving.limits import check_cost
from diffusion_ui.state.links import PINS
from diffusion_ui.state.visitor import SHOWN, toolbar, view, visitor


def open_in_full(lesson: Lesson) -> None:
    me = visitor()
    e = lesson.runs[lesson.link.run]
    state = me.state.adopt(e).put(lesson.view_values())
    for run in lesson.link.pins:
        if len(state.pins) < len(PINS):
            state = state.pin(lesson.runs[run])
        elif state.pin(lesson.runs[run]) != state:
            me.notes.append(f"Your pins fill every place, so the lesson's “{run}” is not pinned.")
    me.change(state, "the lesson's settings")
    me.train.add(e.process)
    me.destination = lesson.link.page


lessons, problems = all_lessons()
for problem in problems:
    st.warning(literal(problem))
name = view("lesson") if view("lesson") in lessons else next(iter(lessons))
if view("lesson") not in ("", name):
    st.warning(literal(f"There is no lesson called {view('lesson')[:60]!r}."))
SHOWN.get().spelled_out["view.lesson"] = name
if st.session_state.get("lesson") != name:
    st.session_state["lesson"] = name


def choose(key: str | None = None) -> None:
    visitor().set("view.lesson", key or st.session_state["lesson"])
    visitor().set("view.revealed", False)


titles = {
    key: f"{number}\\. {entry.title}" for number, (key, entry) in enumerate(lessons.items(), 1)
}
st.sidebar.radio(
    "Lesson",
    list(lessons),
    format_func=lambda key: titles.get(key, key),
    key="lesson",
    on_change=choose,
)

lesson = lessons[name]
st.title(lesson.title, anchor=False)
toolbar()
for e in lesson.runs.values():
    check_cost(e)
st.markdown(lesson.quote(lesson.question))
if not view("revealed"):
    st.radio("Your prediction", lesson.choices, None, key=f"guess {name}", persist_state="session")
    st.button("Reveal", type="primary", on_click=visitor().set, args=("view.revealed", True))
    chart(lesson.opening_figure(), "The lesson's data")
else:
    guess, answer = st.session_state.get(f"guess {name}"), lesson.choices[lesson.answer - 1]
    if guess is None:
        st.info(f"The answer: {answer}")
    elif guess == answer:
        st.success(f"You predicted it. The answer: {answer}", icon=":material/check_circle:")
    else:
        st.warning(f"Not quite. You chose “{guess}” The answer: {answer}", icon=":material/cancel:")
    for part in lesson.parts:
        if part.figure:
            chart(lesson.figure(part), f"The lesson's {part.figure} figure")
        st.markdown(lesson.quote(part.text))
    for claim in lesson.claims:
        if not lesson.holds(claim):
            st.warning(literal(f"The result does not bear out this lesson's claim {claim}."))
    SHOWN.get().experiment = lesson.runs[lesson.link.run]
    with st.container(horizontal=True):
        for key in list(lessons)[list(lessons).index(name) + 1 :][:1]:
            st.button("Next lesson", type="primary", on_click=choose, args=(key,))
        st.button("Open these settings in the full page", on_click=open_in_full, args=(lesson,))
