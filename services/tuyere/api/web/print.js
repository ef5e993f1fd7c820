// Names the furnace and the period at the top of every printed page. print.css places this text.

import { joinWithDots } from "./text.js";

const PARTS = ["#heading h1", "#heading .badge", "#content .period"];

addEventListener("beforeprint", () => {
  const text = joinWithDots(...PARTS.map((selector) => document.querySelector(selector)?.textContent));
  document.documentElement.style.setProperty("--running-head", `"${CSS.escape(text)}"`);
});
