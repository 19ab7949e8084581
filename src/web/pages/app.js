// The dashboard's entry point. It chooses the page for an address, and handles signing in, the theme, the keyboard,
// and the banner that says when the cluster is away.
import {token} from "./api.js";
import {h} from "./dom.js";
import {sentence} from "./format.js";
import {jobPage} from "./job.js";
import {jobsPage} from "./jobs.js";
import {nodePage} from "./node.js";
import {nodesPage} from "./nodes.js";
import {overviewPage} from "./overview.js";
import {poolsPage} from "./pools.js";
import {clearNotice} from "./prompts.js";
import {usagePage} from "./usage.js";
import {View} from "./view.js";

const PAGES = {"/": overviewPage, "/jobs": jobsPage, "/jobs/*": jobPage, "/nodes": nodesPage, "/nodes/*": nodePage,
  "/pools": poolsPage, "/usage": usagePage};
const OUTAGES = {
  controller_away: "The controller is away, so this page may be out of date. Running jobs carry on. Trying again…",
  server_away: "The dashboard's server does not answer, so this page may be out of date. Trying again…",
  timeout: "The controller is slow to answer, so this page may be out of date.",
};

const byId = (id) => document.getElementById(id);
const shell = {report, navigate, me: null};
let view = null;

function wrongAddressPage(message) {
  const section = PAGES[location.pathname] ? location.pathname : "/";
  return {title: "Wrong address", parts: [h(".card.stack.alone", {role: "alert"}, h("h1", "This address leads nowhere"),
    h("p.dim", sentence(message)), h("a", {href: section}, section === "/" ? "Go to the overview" : "Show the page without its filters"))]};
}

function pageForAddress() {
  const [, section, subject, ...rest] = location.pathname.replace(/(.)\/$/, "$1").split("/");
  const page = !rest.length && PAGES[`/${section}${subject ? "/*" : ""}`];
  if (!page) return wrongAddressPage(`The dashboard has no page ${location.pathname}.`);
  try {
    return page(view, decodeURIComponent(subject ?? ""));
  } catch (error) {
    if (!(error instanceof URIError)) throw error;
    return wrongAddressPage(`${location.pathname} has a % that stands for no character.`);
  }
}

function display({title, parts}) {
  document.title = `${title} · ${shell.me?.cluster ?? "rota"}`;
  byId("page").replaceChildren(...parts);
}

function renewView() {
  view?.close();
  view = new View(shell);
  byId("banner").hidden = true;
  clearNotice();
}

function report(failure) {
  if (failure?.code === "unauthorized") {
    signOut("That token is wrong, expired or revoked.");
    return;
  }
  // Whatever a page asks for comes from its address.
  if (failure?.code === "invalid") {
    renewView();
    display(wrongAddressPage(failure.message));
    return;
  }
  const text = failure ? OUTAGES[failure.code] ?? failure.message : "";
  if (byId("banner").textContent !== text) byId("banner").textContent = text;
  byId("banner").hidden = !failure;
  byId("pulse").className = `pulse ${failure ? "bad" : "good"}`;
  byId("pulse").title = failure ? "Out of date" : "Live";
}

function signInPage(message) {
  const field = h("input", {type: "password", "aria-label": "Token", placeholder: "rota_…", autocomplete: "off"});
  const onsubmit = (event) => {
    event.preventDefault();
    token.set(field.value.match(/[?&]token=([^&#\s]*)/)?.[1] ?? field.value.trim());
    show();
  };
  const complaint = message && h("p.complaint", {role: "alert"}, message);
  field.oninput = () => complaint?.remove();
  return {title: "Sign in", parts: [h("form.card.stack.alone", {onsubmit}, h("h1", "Sign in"),
    h("p.dim", "Paste the address that ", h("code", "rota web"), " printed, or a token from ", h("code", "rota api-token"), "."),
    complaint, field, h("button.primary", "Sign in"))]};
}

function signOut(message) {
  token.clear();
  changeUser(message);
}

function changeUser(message) {
  shell.me = null;
  byId("user").textContent = byId("cluster").textContent = "";
  show(message);
}

async function identify() {
  shell.me = await view.get("/me");
  byId("user").textContent = shell.me.user;
  byId("cluster").textContent = shell.me.cluster === "rota" ? "" : shell.me.cluster;
  show();
}

function show(message) {
  const [, section] = location.pathname.split("/");
  renewView();
  byId("sign-out").hidden = !token.get();
  for (const link of document.querySelectorAll(".bar nav a")) {
    link.ariaCurrent = link.pathname === `/${section}` ? "page" : null;
  }
  if (!token.get()) {
    byId("pulse").className = "pulse";
    display(signInPage(message));
    document.querySelector("input").focus();
  } else if (!shell.me) {
    byId("page").replaceChildren();
    view.every(1000, identify);
  } else {
    display(pageForAddress());
  }
}

// If only the query changes, and the page follows its query, the focus and the scrolling stay where they are.
function navigate(address, {replace = false} = {}) {
  const samePage = new URL(address, location).pathname === location.pathname;
  history[replace ? "replaceState" : "pushState"](null, "", address);
  if (samePage && view.followsQuery) {
    view.takeQuery();
    return;
  }
  show();
  byId("page").focus({preventScroll: true});
  scrollTo(0, 0);
}

function followLink(event) {
  const address = event.target.closest("a")?.getAttribute("href");
  if (!address?.startsWith("/") || event.ctrlKey || event.metaKey || event.shiftKey || event.altKey) return;
  event.preventDefault();
  navigate(address);
}

function takeKey(event) {
  if (event.target.closest("input, dialog") || event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.key === "/") {
    event.preventDefault();
    if (!document.querySelector("input[type=search]")) navigate("/jobs");
    document.querySelector("input[type=search]")?.focus();
  } else if (event.key === "j" || event.key === "k") {
    const links = [...document.querySelectorAll("tbody td:first-child a")];
    links[Math.max(links.indexOf(document.activeElement) + (event.key === "j" ? 1 : -1), 0)]?.focus();
  }
}

const prefersDark = matchMedia("(prefers-color-scheme: dark)");

function applyTheme() {
  document.documentElement.dataset.theme = localStorage.getItem("theme") ?? (prefersDark.matches ? "dark" : "light");
}

// The token is removed from the address at once, so that the address is safe to share.
function takeTokenFromAddress() {
  const address = new URL(location);
  if (!address.searchParams.has("token")) return;
  token.set(address.searchParams.get("token"));
  address.searchParams.delete("token");
  history.replaceState(null, "", address);
}

byId("theme").onclick = () => {
  localStorage.setItem("theme", document.documentElement.dataset.theme === "dark" ? "light" : "dark");
  applyTheme();
};
byId("sign-out").onclick = () => signOut();
prefersDark.onchange = applyTheme;
// The tabs of one browser share their storage, and with it the token and the theme.
addEventListener("storage", ({key}) => (key === "theme" ? applyTheme() : changeUser()));
addEventListener("popstate", () => show());
document.addEventListener("click", followLink);
document.addEventListener("keydown", takeKey);
document.addEventListener("visibilitychange", () => view.refresh());
takeTokenFromAddress();
applyTheme();
show();
