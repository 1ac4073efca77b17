const form = document.querySelector("#filters");
if (form) {
  const unticked = (name) =>
    new Set([...form.querySelectorAll(`[name=${name}]:not(:checked)`)].map((box) => box.value));
  const apply = () => {
    const hosts = unticked("host");
    const modes = unticked("mode");
    for (const part of document.querySelectorAll("[data-host], [data-mode]")) {
      part.classList.toggle("filtered", hosts.has(part.dataset.host) || modes.has(part.dataset.mode));
    }
    const hidden = hosts.size + modes.size;
    form.querySelector("output").value = hidden ? `(${hidden} hidden)` : "";
  };
  form.hidden = false;
  form.addEventListener("change", apply);
  window.addEventListener("pageshow", apply);
}
