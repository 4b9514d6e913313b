// The hub sends durations in nanoseconds.
const second = 1e9;

export const none = "–";

const rounded = (n) => String(n >= 99.95 ? Math.round(n) : Number(n.toPrecision(n >= 1 ? 3 : 2)));

function scaled(n, base, units) {
  let i = 0;
  for (; n >= 999.5 && i < units.length - 1; i++) n /= base;
  return rounded(n) + units[i];
}

export const count = (n) => scaled(n, 1000, ["", "k", "M", "B", "T"]);

export const whole = (n) => n.toLocaleString("en-US");

export const bytes = (n) => scaled(n, 1024, [" B", " KB", " MB", " GB", " TB"]);

export const percent = (fraction) => (fraction > 0 && fraction < 0.01 ? "<1%" : `${Math.round(fraction * 100)}%`);

export const perSecond = (rate) => rate.Reads + rate.Writes + rate.Others;

export const plural = (n, noun) => `${whole(n)} ${noun}${n === 1 ? "" : "s"}`;

export function duration(ns) {
  if (ns === 0) return "0";
  if (ns < 100 * second) return scaled(ns / 1000, 1000, [" µs", " ms", " s"]);
  return age(ns);
}

export function age(ns) {
  const s = Math.max(0, Math.floor(ns / second));
  if (s < 100) return `${s} s`;
  if (s < 3600) return `${Math.floor(s / 60)} min`;
  if (s < 86400) return `${Math.floor(s / 3600)} h ${Math.floor((s % 3600) / 60)} min`;
  return `${Math.floor(s / 86400)} d ${Math.floor((s % 86400) / 3600)} h`;
}

export const between = (earlier, later) => age((Date.parse(later) - Date.parse(earlier)) * 1e6);

export const clock = (time, withSeconds) =>
  new Date(time).toLocaleTimeString("en-GB", { timeStyle: withSeconds ? "medium" : "short" });
