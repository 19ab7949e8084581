// Formats numbers, times and codes for people to read.

export const count = (number) => number.toLocaleString("en", number < 0.1 ? {maximumSignificantDigits: 2}
  : {maximumFractionDigits: number < 10 ? 2 : number < 100 ? 1 : 0});
export const counted = (number, noun) => `${count(number)} ${noun}${number === 1 ? "" : "s"}`;
export const percent = (part, whole = 1) => `${whole ? Math.round(100 * part / whole) : 0}%`;
export const sum = (numbers) => numbers.reduce((a, b) => a + b, 0);
export const sentence = (text) => text.charAt(0).toUpperCase() + text.slice(1);
export const words = (code) => sentence(code.toLowerCase().replaceAll("_", " ")).replace(/\b([cg]pu|io)\b/i, (word) => word.toUpperCase());

export function size(bytes) {
  const power = Math.min(Math.max(Math.floor(Math.log2(bytes || 1) / 10), 0), 5);
  const amount = bytes / 1024 ** power;
  return bytes ? `${Number(amount.toFixed(amount < 100 ? 1 : 0))} ${["B", "KiB", "MiB", "GiB", "TiB", "PiB"][power]}` : "0";
}

export function span(seconds) {
  const whole = Math.max(Math.round(seconds), 0);
  const parts = [[Math.floor(whole / 86400), "d"], [Math.floor(whole / 3600) % 24, "h"],
    [Math.floor(whole / 60) % 60, "m"], [whole % 60, "s"]];
  const first = parts.findIndex(([amount]) => amount);
  return first < 0 ? "0s" : parts.slice(first, first + 2).filter(([amount]) => amount).map((part) => part.join("")).join(" ");
}

export const since = (time) => span(Date.now() / 1000 - time);
export const clock = (time) => new Date(1000 * time).toLocaleTimeString([], {timeStyle: "short", hourCycle: "h23"});
export const day = (time) => new Date(1000 * time).toLocaleDateString([], {month: "short", day: "numeric"});
export const moment = (time) => time && `${day(time)}, ${clock(time)}`;

// Spells out the short strides in a list of task indices, such as "7-47:20", and cuts the list after `most` characters.
export function indices(tasks, most) {
  const plain = tasks.replace(/(\d+)-(\d+):(\d+)/g, (stride, first, last, step) => {
    const length = (last - first) / step + 1;
    return length > 8 ? stride : Array.from({length}, (_, i) => Number(first) + i * step).join();
  }).replaceAll(",", ", ");
  const end = plain.indexOf(",", most);
  return end < 0 ? plain : `${plain.slice(0, end)}, …`;
}
