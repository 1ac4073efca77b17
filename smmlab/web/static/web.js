// The server renders everything. This only fetches a page again, and swaps in the parts that changed.
const FOCUSABLE = "a[href], button, input, select, textarea, summary, [tabindex]";
const served = new Map([...document.querySelectorAll("[data-live]")].map((part) => [part.id, part.innerHTML]));

async function fetchPage(address, options) {
  const notice = document.querySelector("#offline");
  const response = await fetch(address, { ...options, headers: { "X-Poll": "1" } }).catch(() => null);
  const text = await response?.text().catch(() => null);
  notice.hidden = Boolean(response?.ok && text);
  if (notice.hidden) return new DOMParser().parseFromString(text, "text/html");
  notice.textContent =
    response && response.status !== 403
      ? `This page could not be brought up to date: ${response.statusText}.`
      : "The web server has ended, but any run goes on. Start smmlab web again, and open its new address.";
  return null;
}

// What the reader has typed, unfolded or focused survives.
function swap(part, html) {
  const focused = document.activeElement;
  const same = (each) => each.tagName === focused.tagName && each.id === focused.id && each.textContent === focused.textContent;
  const hadFocus = part !== focused && part.contains(focused);
  const folds = new Map([...part.querySelectorAll("details")].map((fold) => [fold.firstElementChild.textContent, fold.open]));
  const typed = part.id === "fields" ? [] : [...part.querySelectorAll("input[id], select[id]")];
  part.innerHTML = html;
  for (const fold of part.querySelectorAll("details")) fold.open = folds.get(fold.firstElementChild.textContent) ?? fold.open;
  for (const old of typed) Object.assign(document.getElementById(old.id) ?? {}, { value: old.value, checked: old.checked });
  if (!hadFocus) return;
  const again = document.getElementById(focused.id) ?? [...part.querySelectorAll(FOCUSABLE)].find(same);
  again?.focus({ preventScroll: true });
}

function update(page) {
  for (const fresh of page.querySelectorAll("[data-live]")) {
    const part = document.getElementById(fresh.id);
    if (part && served.get(fresh.id) !== fresh.innerHTML) swap(part, fresh.innerHTML);
    served.set(fresh.id, fresh.innerHTML);
  }
}

async function poll() {
  let seconds = Number(document.querySelector("main").dataset.poll);
  while (seconds) {
    await new Promise((done) => setTimeout(done, 1000 * seconds));
    if (document.hidden) continue;
    const page = await fetchPage(location.href);
    if (page) update(page);
    seconds = page ? Number(page.querySelector("main").dataset.poll) : 5;
  }
}

function watchEditor(form) {
  let timer;
  let latest = 0;
  const typed = {}; // with the fields of tools that were chosen before
  const names = (root) => [...root.querySelectorAll("#fields [name], #fields option")].map((each) => each.name ?? each.value).sort().join();
  const preview = async () => {
    const own = ++latest;
    Object.assign(typed, Object.fromEntries(new FormData(form)));
    const page = await fetchPage(form.action, { method: "POST", body: new URLSearchParams(typed) });
    if (!page || own !== latest) return;
    // Another tool has other fields.
    if (names(page) !== names(document)) swap(form.querySelector("#fields"), page.querySelector("#fields").innerHTML);
    update(page);
    for (const field of page.querySelectorAll("#fields [aria-invalid]")) {
      document.getElementById(field.id).ariaInvalid = field.ariaInvalid;
    }
  };
  const warn = (event) => event.preventDefault();
  if ("unsaved" in form.dataset) window.addEventListener("beforeunload", warn);
  form.addEventListener("input", () => {
    latest++;
    clearTimeout(timer);
    timer = setTimeout(preview, 200);
    window.addEventListener("beforeunload", warn);
  });
  form.addEventListener("submit", () => window.removeEventListener("beforeunload", warn));
  form.addEventListener("click", ({ target }) => {
    const field = document.getElementById(target.dataset.levelOf);
    if (!field) return;
    const levels = field.value.split(/, +/).map((level) => level.trim()).filter(Boolean);
    const others = levels.filter((level) => level !== target.textContent);
    field.value = (others.length < levels.length ? others : [...levels, target.textContent]).join(", ");
    field.dispatchEvent(new Event("input", { bubbles: true }));
  });
}

// The cookie has the token now, so the address bar need not show it to whoever sees the screen.
const address = new URL(location.href);
if (address.searchParams.has("token")) {
  address.searchParams.delete("token");
  history.replaceState(null, "", address);
}
document.querySelectorAll("#editor").forEach(watchEditor);
poll();
