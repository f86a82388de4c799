// Starts the browser that $RGP_BROWSER names, and keeps it off the network.

import assert from "node:assert/strict";
import { chromium, firefox } from "playwright-core";

export const IS_FIREFOX = process.env.RGP_BROWSER === "firefox";

/** Without these, Chromium itself goes to the network. */
const QUIET_CHROMIUM = [
  "--disable-gpu",
  "--disable-quic",
  "--no-first-run",
  "--disable-background-networking",
  "--disable-component-update",
  "--disable-sync",
];

/** Playwright turns off Firefox's updates and reports. These turn off the rest, and all looking up of names. */
const QUIET_FIREFOX = {
  "network.dns.disabled": true,
  "network.trr.mode": 5,
  "network.captive-portal-service.enabled": false,
  "services.settings.server": "data:,#remote-settings-dummy/v1",
  "browser.region.update.enabled": false,
  "browser.region.network.url": "",
  "dom.push.connection.enabled": false,
  "app.normandy.enabled": false,
};

/** Starting a process for each tab would take most of the tests' time. */
const ONE_CONTENT_PROCESS = {
  "dom.ipc.keepProcessesAlive.file": 1,
  "dom.ipc.keepProcessesAlive.web": 1,
  "dom.ipc.processCount": 1,
  "dom.ipc.processPrelaunch.enabled": false,
  "fission.autostart": false,
};

/** @param {string} name */
export function setting(name) {
  return process.env[name] ?? assert.fail(`${name} is not set; run scripts/test-web`);
}

export function launch() {
  if (!IS_FIREFOX) {
    return chromium.launch({ executablePath: setting("CHROMIUM"), args: QUIET_CHROMIUM });
  }
  // This channel drives an ordinary Firefox, over WebDriver BiDi. The variable lets it take another settings server.
  const env = { ...process.env, MOZ_REMOTE_SETTINGS_DEVTOOLS: "1" };
  const executablePath = setting("FIREFOX");
  return firefox.launch({
    channel: "moz-firefox",
    executablePath,
    firefoxUserPrefs: { ...QUIET_FIREFOX, ...ONE_CONTENT_PROCESS },
    env,
  });
}
