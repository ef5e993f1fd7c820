// The audible signal, for those who turn it on.

import { getPreference } from "../preferences.js";

const EVERY_MS = 5000;

let audio;
let soundedAt = -Infinity;
let wasOn = getPreference("sound") === "on";

/** Sounds every few seconds while `wanted`, and once on being turned on, so that it can be tried. */
export function updateSound(wanted) {
  const isOn = getPreference("sound") === "on";
  const isDue = !wasOn || (wanted && performance.now() - soundedAt >= EVERY_MS);
  wasOn = isOn;
  if (!isOn || !isDue) return;
  soundedAt = performance.now();
  audio ??= new AudioContext();
  // A browser stays silent until the page has been touched. Tones queued meanwhile would all sound at once.
  audio.resume();
  if (audio.state !== "running" && !navigator.userActivation?.hasBeenActive) return;
  for (const [delay, frequency] of [
    [0, 880],
    [0.25, 660],
  ]) {
    const tone = new OscillatorNode(audio, { frequency });
    tone.connect(new GainNode(audio, { gain: 0.2 })).connect(audio.destination);
    tone.start(audio.currentTime + delay);
    tone.stop(audio.currentTime + delay + 0.2);
  }
}
