"use strict";
// Without scripts the page shows everything, so the controls appear only here.
const picker = document.getElementById("models");

function showChosenModel() {
  const chosen = picker.querySelector("input:checked").value;
  for (const part of document.querySelectorAll("[data-model]")) {
    part.hidden = chosen !== "" && part.dataset.model !== chosen;
  }
}

// Keep the reader at the same figure, whose counterpart has the same place among the visible parts.
function switchModel() {
  const visible = () => [...document.querySelectorAll("figure, details, h2")].filter((part) => !part.hidden);
  const before = visible();
  const place = before.findIndex((part) => part.getBoundingClientRect().bottom > picker.getBoundingClientRect().bottom);
  const top = before[place]?.getBoundingClientRect().top;
  showChosenModel();
  const after = visible();
  if (place >= 0 && after.length === before.length) {
    window.scrollBy(0, after[place].getBoundingClientRect().top - top);
  }
}

if (picker) {
  picker.hidden = false;
  picker.addEventListener("change", switchModel);
  showChosenModel();
}

const filter = document.getElementById("violated-only");
filter.hidden = !document.querySelector('[data-verdict="violated"]');
filter.addEventListener("change", ({ target }) => {
  for (const row of document.querySelectorAll("[data-verdict]")) {
    row.hidden = target.checked && row.dataset.verdict !== "violated";
  }
  for (const group of document.querySelectorAll(".claims")) {
    group.hidden = !group.querySelector("[data-verdict]:not([hidden])");
  }
});

for (const image of document.querySelectorAll("figure img")) {
  image.addEventListener("click", () => image.classList.toggle("enlarged"));
}
