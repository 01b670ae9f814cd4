"use strict";
for (const directory of document.querySelectorAll(".directory")) {
  const input = directory.querySelector("input");
  const fold = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();
  const entries = [...directory.querySelectorAll(".index a")].map((link) => {
    const article = document.getElementById(link.hash.slice(1));
    const words = [...article.querySelectorAll(":scope > h3, td:not(.number)")].map((part) => part.textContent);
    return { item: link.parentNode, article, text: fold(words.join("\n")) };
  });
  input.oninput = () => {
    const wanted = fold(input.value.trim());
    for (const { item, article, text } of entries) item.hidden = article.hidden = !text.includes(wanted);
    const shown = entries.filter(({ item }) => !item.hidden).length;
    directory.querySelector("output").value = `${shown.toLocaleString("en")} of ${entries.length.toLocaleString("en")}`;
  };
  input.oninput();
}
