// The session token is kept in localStorage because that, unlike a cookie, belongs to one port.
// A tab keeps the token that it began with, so a later sign-in does not take it over.

const TOKEN = "rotmem.session";
let token = localStorage.getItem(TOKEN);

export const find = (selector) => document.querySelector(selector);

export function notify(message, isFault = true) {
  Object.assign(find("#notice"), { textContent: message, hidden: !message });
  find("#notice").classList.toggle("fault", isFault);
}

export async function call(path, body, signal) {
  const headers = body ? { "Content-Type": "application/json" } : {};
  if (token) headers.Authorization = `Bearer ${token}`;
  const request = { method: body ? "POST" : "GET", body: JSON.stringify(body), headers, signal };
  const response = await fetch(path, request).catch((error) => {
    throw signal?.aborted ? error : new Error("The daemon does not answer: run `rotmem up`.");
  });
  if (response.ok) return response;
  const { error } = await response.json();
  throw Object.assign(new Error(error.message), { status: response.status });
}

export async function signIn() {
  const ticket = location.hash.slice(1);
  history.replaceState(null, "", `/${location.search}`);
  ({ token } = await (await call("/dashboard/sign-in", { ticket })).json());
  localStorage.setItem(TOKEN, token);
}

export async function signOut() {
  await call("/dashboard/sign-out", {}).finally(() => localStorage.removeItem(TOKEN));
  location.assign("/");
}

export function showSignIn() {
  token = null;
  document.title = "rotmem";
  find("nav")?.remove();
  find("main").replaceChildren(find("#sign-in").content.cloneNode(true));
}

// `pageshow` is for a page that comes back from the browser's history.
for (const name of ["storage", "pageshow"]) {
  addEventListener(name, () => token && token !== localStorage.getItem(TOKEN) && showSignIn());
}
