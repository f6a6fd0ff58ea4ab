// Shows each page that the query names, and writes what became of it into <output>.

/** @param {string} name @param {number} width @returns {HTMLIFrameElement} */
function frame(name, width) {
  return document.body.appendChild(Object.assign(document.createElement("iframe"), { src: name, width, height: 800 }));
}

/** @param {Document} page */
function view(page) {
  const all = (/** @type {string} */ selector) => [...page.querySelectorAll(selector)];
  const spill = (/** @type {Element} */ element) => element.scrollWidth - element.clientWidth;
  const chart = page.querySelector("svg")?.getBoundingClientRect();
  const boxes = all("rect").map((piece) => piece.getBoundingClientRect());
  return {
    title: page.title,
    verdict: page.querySelector("#verdict h2").textContent,
    // biome-ignore lint/performance/useDomNodeTextContent: only what is shown counts
    text: page.body.innerText,
    elements: [...new Set(all("*").map((element) => (element.matches(".planted") ? "planted" : element.localName)))],
    figures: all("#figures dd").map((figure) => figure.textContent),
    bars: all("svg g").map((bar) => ({ title: bar.textContent })),
    barsOutside: boxes.filter((box) => !box.height || box.top < chart.top || box.right > chart.right).length,
    spill: spill(page.documentElement),
    scrollers: all(".scroll").filter(spill).length,
    tallestRow: Math.max(...all("tr").map((row) => row.offsetHeight)),
  };
}

const pages = [...new URLSearchParams(location.search).keys()].map((name) => [
  name,
  frame(name, 1280),
  frame(name, 390),
]);
addEventListener("load", () => {
  const views = pages.map(([name, wide, narrow]) => [
    name,
    { wide: view(wide.contentDocument), narrow: view(narrow.contentDocument) },
  ]);
  document.querySelector("output").textContent = JSON.stringify(Object.fromEntries(views));
});
