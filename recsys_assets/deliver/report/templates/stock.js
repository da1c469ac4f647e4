// Fills the stock table with the first matches. Names enter it as text, never as HTML.
const SHOWN = 15;
const number = (value) => value?.toLocaleString("en", { maximumFractionDigits: value < 10 ? 1 : 0 }) ?? "";

function cell(line, className, text, note = "") {
  const small = Object.assign(document.createElement("div"), { className: "quiet small", textContent: note });
  Object.assign(line.insertCell(), { className }).append(text, small);
}

function show() {
  const words = document.querySelector("#find").value.toLowerCase().split(" ");
  const found = rows.filter(([id, name]) => words.every((word) => `${id} ${name}`.toLowerCase().includes(word)));
  const body = document.querySelector("#stock tbody");
  body.replaceChildren();
  for (const [id, name, expected, low, high, recent, onHand, order, available] of found.slice(0, SHOWN)) {
    const line = body.insertRow();
    cell(line, "", name || id, [name && name !== id && id, !available && "unavailable"].filter(Boolean).join(" · "));
    cell(line, "n", number(expected), `${number(low)} to ${number(high)}`);
    cell(line, "n", number(recent));
    if (hasOrders) cell(line, "n", number(order), onHand === null ? "" : `${number(onHand)} in stock`);
  }
  document.querySelector("#found").textContent = `${Math.min(found.length, SHOWN)} of ${number(found.length)} items.`;
}

document.querySelector("#find").oninput = show;
show();
