// The dashboard's entry point. It chooses the page for an address, and handles signing in, the theme, the keyboard,
// and the banner that says when the cluster is away.
import {token} from "./api.js";
import {restyleCharts} from "./charts.js";
import {h} from "./dom.js";
import {jobPage} from "./job.js";
import {jobsPage} from "./jobs.js";
import {nodesPage} from "./nodes.js";
import {overviewPage} from "./overview.js";
import {poolsPage} from "./pools.js";
import {usagePage} from "./usage.js";
import {View} from "./view.js";

const PAGES = {"": overviewPage, jobs: jobsPage, nodes: nodesPage, pools: poolsPage, usage: usagePage};
const OUTAGES = {
  controller_away: "The controller is away, so this page may be out of date. Running jobs carry on. Trying again…",
  server_away: "The dashboard's server does not answer, so this page may be out of date. Trying again…",
  timeout: "The controller is slow to answer, so this page may be out of date.",
};

const byId = (id) => document.getElementById(id);
const shell = {report, navigate, me: null};
let view = null;

function report(failure) {
  if (failure?.code === "unauthorized") {
    signOut("That token is wrong, expired or revoked.");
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
    token.set(field.value.trim());
    show();
  };
  return h("form.card.stack.sign-in", {onsubmit}, h("h1", "Sign in"),
    h("p.dim", "Run ", h("code", "rota api-token"), " on the cluster, and paste what it prints."),
    message && h("p", {role: "alert"}, message), field, h("button", "Sign in"));
}

function signOut(message) {
  token.clear();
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
  const [, section, job] = location.pathname.split("/");
  view?.close();
  view = new View(shell);
  byId("banner").hidden = true;
  byId("sign-out").hidden = !token.get();
  for (const link of document.querySelectorAll(".bar nav a")) {
    link.ariaCurrent = link.pathname === `/${section}` ? "page" : null;
  }
  if (!token.get()) {
    byId("pulse").className = "pulse";
    byId("page").replaceChildren(signInPage(message));
    document.querySelector("input").focus();
  } else if (!shell.me) {
    byId("page").replaceChildren();
    view.every(1000, identify);
  } else {
    const page = job ? jobPage(view, decodeURIComponent(job)) : (PAGES[section] ?? overviewPage)(view);
    document.title = `${page.title} · ${shell.me.cluster}`;
    byId("page").replaceChildren(...page.parts);
  }
}

// If only the query changes, and the page has an onQuery handler, the focus and the scrolling stay where they are.
function navigate(address, {replace = false} = {}) {
  const samePage = new URL(address, location).pathname === location.pathname;
  history[replace ? "replaceState" : "pushState"](null, "", address);
  if (samePage && view.onQuery) {
    view.query = Object.fromEntries(new URLSearchParams(location.search));
    view.onQuery();
    view.refresh();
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
  restyleCharts();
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
addEventListener("popstate", () => show());
document.addEventListener("click", followLink);
document.addEventListener("keydown", takeKey);
document.addEventListener("visibilitychange", () => view.refresh());
takeTokenFromAddress();
applyTheme();
show();
