// Makes an element like a newer one, and keeps every node that is in both.
// Focus, scroll positions, open folds and what was typed stay with those nodes.

const NAMING = ["id", "class", "name", "src", "data-name"];

function kindOf(element) {
  const value = element.matches("button, option, [type=radio], [type=checkbox]") && element.value;
  return JSON.stringify([
    element.tagName,
    value,
    ...NAMING.map((key) => element.getAttribute(key)),
  ]);
}

function copyAttributes(old, fresh) {
  for (const name of new Set([...old.getAttributeNames(), ...fresh.getAttributeNames()])) {
    const value = fresh.getAttribute(name);
    if (name === "open" || value === old.getAttribute(name)) continue;
    if (value === null) old.removeAttribute(name);
    else old.setAttribute(name, value);
  }
}

export function morph(old, fresh) {
  if (old.isEqualNode(fresh)) return;
  copyAttributes(old, fresh);
  const spare = {};
  for (const child of old.children) (spare[kindOf(child)] ??= []).push(child);
  const wanted = [...fresh.childNodes].map((node) => {
    const twin = node instanceof Element && spare[kindOf(node)]?.shift();
    if (twin) morph(twin, node);
    return twin || node;
  });
  const kept = new Set(wanted);
  for (const node of [...old.childNodes]) if (!kept.has(node)) node.remove();
  let next = old.firstChild;
  for (const node of wanted) {
    if (node === next) next = node.nextSibling;
    else old.insertBefore(node, next);
  }
}
