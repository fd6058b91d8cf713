// The server's operations, and the token that they are called with.

import { useLayoutEffect, useState } from "./ui.js";

const TOKEN = "yoriai.token";
const ROLES = ["read", "write", "admin"];

/** Fires "signedin", "signedout", and "changed" after each write. */
export const events = new EventTarget();
let identity = null;

export const may = (role) => ROLES.indexOf(identity.role) >= ROLES.indexOf(role);
export const hasToken = () => sessionStorage.getItem(TOKEN) !== null;

export function signIn(token) {
  sessionStorage.setItem(TOKEN, token);
  events.dispatchEvent(new Event("signedin"));
}

export function signOut(reason) {
  sessionStorage.removeItem(TOKEN);
  events.dispatchEvent(new CustomEvent("signedout", { detail: reason }));
}

export async function whoami() {
  identity = await request("whoami", { method: "GET" });
  return identity;
}

/** Arguments that are undefined are left out, so the operation's defaults apply. */
export function call(operation, parameters = {}) {
  return request(operation, { method: "POST", body: JSON.stringify(parameters) });
}

/** Like `call`, and then everything on the page loads again. */
export async function change(operation, parameters) {
  const result = await call(operation, parameters);
  events.dispatchEvent(new Event("changed"));
  return result;
}

/** Null in place of a NotFound, for what the log or a fact names but may since have expired. */
export function orNull(promise) {
  return promise.catch((error) => (error.name === "NotFound" ? null : Promise.reject(error)));
}

async function request(path, options) {
  const token = encodeURIComponent(sessionStorage.getItem(TOKEN));
  const headers = { Authorization: `Bearer ${token}`, "Content-Type": "application/json" };
  const response = await fetch(`../v1/${path}`, { ...options, headers }).catch(() => {
    throw new Error("The server cannot be reached. Check that `yoriai serve` is still running.");
  });
  const type = response.headers.get("Content-Type") ?? "";
  const text = await response.text();
  if (response.ok) {
    return type.includes("ndjson")
      ? text
          .split("\n")
          .filter(Boolean)
          .map((line) => JSON.parse(line))
      : JSON.parse(text);
  }
  const error = type.includes("json") ? JSON.parse(text).error : { message: `The server answered ${response.status}.` };
  if (response.status === 401) signOut(error.message);
  throw Object.assign(new Error(error.message), { name: error.type });
}

export function useEvent(target, name, listener) {
  useLayoutEffect(() => {
    target.addEventListener(name, listener);
    return () => target.removeEventListener(name, listener);
  });
}

/** The state of `load()`, which runs again when `keys` change or anything is written. */
export function useLoad(load, keys = []) {
  const [state, setState] = useState({ loading: true });
  const [round, setRound] = useState(0);
  const retry = () => setRound((count) => count + 1);
  useEvent(events, "changed", retry);
  useLayoutEffect(() => {
    let wanted = true;
    setState((before) => ({ data: before.data, loading: true }));
    Promise.resolve()
      .then(load)
      .then(
        (data) => wanted && setState({ data }),
        (error) => wanted && setState({ error }),
      );
    return () => (wanted = false);
  }, [...keys, round]);
  return { ...state, retry };
}

export const useCall = (operation, parameters) =>
  useLoad(() => call(operation, parameters), [operation, JSON.stringify(parameters)]);
