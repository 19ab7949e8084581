// The buttons that act on a job. On an array, each says how many tasks it touches, and touches only those.
import {jobPath, post} from "./api.js";
import {FAILURES, isArray, jobLink} from "./components.js";
import {fill, h} from "./dom.js";
import {count, counted, indices, sentence, sum} from "./format.js";
import {statesFor} from "./jobs.js";
import {ask, attempt, notify} from "./prompts.js";

// Hold and Release take each other's place, so after either the buttons stay as they are for longer than a double click.
const SETTLE_MS = 1000;
const DONE = {hold: "Held", release: "Released", requeue: "Requeued", cancel: "Cancelled"};
const MAX_INDICES_SHOWN = 120;

// `states` is a list with commas, or "all".
const isAmong = (state, states) => states === "all" || states.toUpperCase().split(",").includes(state);

// `counts` has a number for each state.
const countAmong = (counts, states) => sum(Object.entries(counts ?? {}).filter(([state]) => isAmong(state, states)).map(([, amount]) => amount));

// Splits text into words as a shell does with spaces and quotes.
const shellWords = (text) => (text.match(/(?:"[^"]*"|'[^']*'|\S)+/g) ?? []).map((word) => word.replace(/"([^"]*)"|'([^']*)'/g, "$1$2"));

const toggles = (verb) => verb === "hold" || verb === "release";

// An offer is {verb, label, states, amount, kind}. `kind` describes the tasks, as in "failed".
function jobOffers(job) {
  return ["rerun", "hold", "release", "requeue", "cancel"].filter((verb) => job.actions[verb])
    .map((verb) => ({verb, label: verb === "rerun" ? "Run again" : sentence(verb), states: "all", amount: job.parts ?? 1}));
}

// Requeue touches only the tasks that the page lists. So does Cancel, if any of those could be cancelled.
function arrayOffers(job, listed) {
  const states = statesFor(listed);
  const offer = (verb, kind, among) => {
    const amount = countAmong(job.actions[verb], among);
    return amount > 0 && {verb, kind, amount, states: among, label: `${sentence(verb)} ${count(amount)} ${kind}`};
  };
  const rerun = offer("rerun", "failed", FAILURES);
  return [rerun && {...rerun, label: `Run the ${count(rerun.amount)} failed again`},
    offer("hold", "waiting", "PENDING"), offer("release", "held", "PENDING"),
    listed === "all" ? offer("requeue", "started", "all") : offer("requeue", listed, states),
    (listed !== "all" && offer("cancel", listed, states)) || offer("cancel", "unfinished", "all")].filter(Boolean);
}

function questionFor(job, {verb, kind}, {affected, tasks, states}, advice) {
  const what = isArray(job) ? counted(affected, `${kind} task`) : `job ${job.job}, ${job.name}${job.parts ? `, with its ${job.parts} parts` : ""}`;
  const object = isArray(job) ? counted(affected, "task") : "the job";
  const which = isArray(job) && `${affected === 1 ? "Task" : "Tasks"} ${indices(tasks, MAX_INDICES_SHOWN)} of job ${job.job}, ${job.name}.`;
  if (verb === "rerun") {
    return {question: `Run ${what} again?`, action: `Run ${object} again`, tone: "primary",
      details: [which, "This submits a new job, with the script as it is now."],
      field: {label: advice.length ? "Options, as the findings advise" : "Options to change", value: advice.join(" "), placeholder: "--mem=8G --time=2:00:00"}};
  }
  const killed = countAmong(states, "RUNNING,SUSPENDED");
  const repeated = countAmong(states, "COMPLETED");
  return {question: `${sentence(verb)} ${what}?`, action: `${sentence(verb)} ${object}`, details: [which,
    killed > 0 && (isArray(job) ? `This kills ${counted(killed, "running task")}.` : "This kills the running job."),
    repeated > 0 && isArray(job) && `This repeats ${counted(repeated, "task")} that completed.`]};
}

// Returns a row of buttons. Update it with draw().
export function actionRow(view, id) {
  const element = h(".row.end.actions");
  const isBusy = () => element.ariaBusy === "true";
  let settledAt = 0;

  // The page may be out of date, so a dry run decides what the user is told and what is then touched.
  async function send(job, offer) {
    const {verb} = offer;
    const path = `${jobPath(id)}/${verb}`;
    const plan = await post(path, {state: offer.states, dry_run: true});
    const body = {tasks: plan.tasks};
    if (!toggles(verb) || plan.affected > offer.amount) {
      const why = verb === "rerun" && await view.get(`${jobPath(id)}/why`);
      const answer = await ask(view, questionFor(job, offer, plan, why.rerun?.options ?? []));
      if (answer === null) return;
      if (verb === "rerun") body.options = shellWords(answer);
    }
    // A cancel of whatever has not ended also reaches the jobs that started while the dialog was open.
    const result = await post(path, {state: verb === "cancel" ? offer.states : Object.keys(plan.states).join()}, body);
    if (verb === "rerun") notify("good", "Submitted ", jobLink(result.job, `job ${result.job}`), ". ", result.warnings.map(sentence).join(" "));
    else notify("good", `${DONE[verb]} ${counted(result.affected, isArray(job) ? "task" : job.parts ? "part" : "job")}.`);
  }

  async function act(event, job, offer) {
    if (event.detail > 1 || isBusy() || (toggles(offer.verb) && performance.now() < settledAt)) return;
    element.ariaBusy = "true";
    await attempt(`${offer.verb} it`, () => send(job, offer));
    element.ariaBusy = null;
    if (toggles(offer.verb)) settledAt = performance.now() + SETTLE_MS;
    view.refresh();
  }

  // Returns false if the buttons have to stay as they are for now.
  element.draw = (job, listed) => {
    if (isBusy() || performance.now() < settledAt) return false;
    const tones = {cancel: "danger", rerun: job.state === "COMPLETED" ? "" : "primary"};
    fill(element, (isArray(job) ? arrayOffers(job, listed) : jobOffers(job)).map((offer) =>
      h(`button.${tones[offer.verb] ?? ""}`, {"data-key": offer.verb, onclick: (event) => act(event, job, offer)}, offer.label)));
    return true;
  };
  return element;
}
