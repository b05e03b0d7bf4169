// Calling the server, building elements, and the viewer. Text is only ever set as text.

export const $ = (selector, root = document) => root.querySelector(selector);

export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children.filter(Boolean));
  return made;
}

export const empty = (words, tag = "p") => element(tag, { className: "empty" }, words);

export function trouble(message) {
  Object.assign($("#trouble"), { textContent: message ?? "", hidden: !message });
}

export async function call(route, { json, ...options } = {}) {
  if (json) {
    options = { method: "POST", body: JSON.stringify(json), ...options };
    options.headers = { "Content-Type": "application/json", ...options.headers };
  }
  const response = await fetch(`/api/${route}`, options).catch((error) => {
    throw error.name === "AbortError" ? error : new Error("The server cannot be reached. Is seecite serve running?");
  });
  if (response.status === 401 && !$("#sign-in").open) $("#sign-in").showModal();
  if (response.ok) return response;
  const body = await response.json().catch(() => ({}));
  throw new Error(body.error?.message ?? (response.status === 413 ? "That is over the size limit." : response.statusText));
}

export const get = async (route, options) => (await call(route, options)).json();

/** The ids of the files that questions and searches keep to. */
export const chosen = new Set();
export const within = () => (chosen.size ? [...chosen] : null);

/** Lets a form take a photo, chosen or pasted. Returns a function that gives it as a data: URL. */
export function photoOf(form) {
  const preview = $(".photo", form);
  const take = (file) => {
    const reader = new FileReader();
    reader.onload = () => {
      $("img", preview).src = reader.result;
      preview.hidden = false;
    };
    if (file) reader.readAsDataURL(file);
  };
  $("input[type=file]", form).onchange = ({ target }) => {
    take(target.files[0]);
    target.value = "";
  };
  form.onpaste = (event) => take([...event.clipboardData.files].find((file) => file.type.startsWith("image/")));
  preview.onclick = () => (preview.hidden = true);
  return () => (preview.hidden ? null : $("img", preview).src);
}

export function view(title, address, words) {
  const tag = address?.includes("/media#") ? "video" : "img";
  const shown = address && element(tag, { src: address, alt: title, controls: true, autoplay: true });
  const failed = empty("This browser cannot show it, or the file has changed since it was indexed.");
  shown?.addEventListener("error", () => shown.replaceWith(failed));
  $("#viewer-title").textContent = title;
  $("#viewer-content").replaceChildren(...[shown, words && element("p", { dir: "auto" }, words)].filter(Boolean));
  $("#viewer").showModal();
}
