"use strict";
// Without scripts the page shows everything, so the controls appear only here.
// The address holds their state, so that Back, a reload and a shared link all show the same.
const picker = document.getElementById("models");
const choices = [...document.querySelectorAll("#models input")];
const filter = document.getElementById("violated-only");
const violatedOnly = filter?.querySelector("input") ?? {};
const chosenModel = () => choices.find((choice) => choice.checked)?.value;

const counterparts = (part) => [...document.querySelectorAll(`${part.tagName}[data-kind="${part.dataset.kind}"]`)];

// A kind that the chosen model lacks, such as InfoGAN's codes, is shown for the first model that has it.
function show() {
  const chosen = chosenModel() ?? "all";
  for (const part of document.querySelectorAll("[data-model]")) {
    const kin = counterparts(part);
    part.hidden = chosen !== "all" && part !== (kin.find((other) => other.dataset.model === chosen) ?? kin[0]);
  }
  for (const row of document.querySelectorAll("[data-verdict]")) {
    row.hidden = violatedOnly.checked && row.dataset.verdict !== "violated";
  }
  for (const group of document.querySelectorAll(".claims")) {
    group.hidden = !group.querySelector("[data-verdict]:not([hidden])");
  }
}

function choose(slug) {
  const choice = choices.find((other) => other.value === slug) ?? choices[0];
  if (choice) choice.checked = true;
}

const target = () => document.getElementById(location.hash.slice(1));

function writeAddress() {
  const address = new URL(location);
  address.search = "";
  if (chosenModel() !== choices[0]?.value) address.searchParams.set("show", chosenModel());
  if (violatedOnly.checked) address.searchParams.set("violated", "1");
  if (target()?.closest("[hidden]")) address.hash = "";
  history.replaceState(null, "", address);
}

// A link to a hidden part changes the controls, so that the part can be seen.
function readAddress({ persisted }) {
  const query = new URLSearchParams(location.search);
  choose(query.get("show"));
  violatedOnly.checked = query.has("violated");
  show();
  const part = target();
  const wasHidden = part?.closest("[hidden]");
  if (wasHidden) {
    if (part.dataset.model) choose(part.dataset.model);
    else violatedOnly.checked = false;
    show();
    writeAddress();
  }
  if (part?.tagName === "DETAILS") part.open = true;
  if (wasHidden && !persisted) part.scrollIntoView();
}

// Keep the reader at the same figure, or at its counterpart.
function switchModel() {
  const edge = picker.getBoundingClientRect().bottom;
  const read = [...document.querySelectorAll("figure, details, h2")].find((part) => part.getBoundingClientRect().bottom > edge);
  const top = read?.getBoundingClientRect().top;
  show();
  const shown = read?.hidden ? counterparts(read).find((part) => !part.hidden) : read;
  if (shown) {
    window.scrollBy(0, shown.getBoundingClientRect().top - top);
  }
  writeAddress();
}

if (picker) {
  picker.hidden = false;
  picker.addEventListener("change", switchModel);
}
if (filter) {
  filter.hidden = !document.querySelector('[data-verdict="violated"]');
  filter.addEventListener("change", () => (show(), writeAddress()));
}

// Whatever is scrolled to, by a link or by the focus, must clear the sticky bar.
const bar = document.querySelector("nav");
const clearBar = () => document.body.style.setProperty("--bar", `${bar.offsetHeight + 12}px`);
clearBar();
new ResizeObserver(clearBar).observe(bar);
document.querySelector("main").addEventListener("focusin", ({ target: focused }) => {
  const hidden = bar.getBoundingClientRect().bottom + 12 - focused.getBoundingClientRect().top;
  if (hidden > 0 && focused.matches(":focus-visible")) window.scrollBy(0, -hidden);
});

readAddress({});
for (const event of ["pageshow", "popstate"]) addEventListener(event, readAddress);

for (const figure of document.querySelectorAll("figure")) {
  const button = figure.querySelector("button");
  button.hidden = false;
  button.addEventListener("click", () => button.setAttribute("aria-pressed", figure.classList.toggle("enlarged")));
}

let closed = [];
addEventListener("beforeprint", () => {
  closed = [...document.querySelectorAll("details:not([open])")];
  for (const part of closed) part.open = true;
});
addEventListener("afterprint", () => closed.forEach((part) => (part.open = false)));
