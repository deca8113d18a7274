// Predict, then reveal. ?revealed skips the question.
{
  const byId = (id) => document.getElementById(id);
  const form = byId("predict");

  function reveal() {
    const guess = form.elements.guess.value;
    const outcome = !guess ? "none" : guess === form.dataset.answer ? "right" : "wrong";
    const answer = byId("answer");
    answer.replaceWith(document.importNode(answer.content, true));
    byId("opening").hidden = form.querySelector("button").hidden = true;
    form.querySelector("fieldset").disabled = true;
    form.querySelector("fieldset").hidden = !guess;
    form.dataset.outcome = byId("verdict").dataset.outcome = outcome;
    const words = { none: "", right: "You predicted it.", wrong: "Not quite." };
    byId("verdict").firstChild.textContent = words[outcome];
  }

  // A click, since a sandboxed frame may forbid submitting a form.
  form.querySelector("button").addEventListener("click", (event) => {
    event.preventDefault();
    reveal();
    byId("verdict").focus();
  });
  if (new URLSearchParams(location.search).has("revealed")) reveal();
}
