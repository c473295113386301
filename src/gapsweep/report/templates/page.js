"use strict";
// Without scripts the page shows everything, so the controls appear only here.
const picker = document.getElementById("models");

const counterparts = (part) => [...document.querySelectorAll(`${part.tagName}[data-kind="${part.dataset.kind}"]`)];

// A kind that the chosen model lacks, such as InfoGAN's codes, is shown for the first model that has it.
function showChosenModel() {
  const chosen = picker.querySelector("input:checked").value;
  for (const part of document.querySelectorAll("[data-model]")) {
    const kin = counterparts(part);
    part.hidden = chosen !== "" && part !== (kin.find((other) => other.dataset.model === chosen) ?? kin[0]);
  }
}

// Keep the reader at the same figure, or at its counterpart.
function switchModel() {
  const edge = picker.getBoundingClientRect().bottom;
  const read = [...document.querySelectorAll("figure, details, h2")].find((part) => part.getBoundingClientRect().bottom > edge);
  const top = read?.getBoundingClientRect().top;
  showChosenModel();
  const shown = read?.hidden ? counterparts(read).find((part) => !part.hidden) : read;
  if (shown) {
    window.scrollBy(0, shown.getBoundingClientRect().top - top);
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
