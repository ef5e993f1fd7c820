// The alarm sound, for users who turn it on.

import { getPreference } from "../preferences.js";

const EVERY_MS = 5000;
const TONES_HZ = [880, 660];

let audio;
let playedAt = -Infinity;
let wasOn = getPreference("sound") === "on";

/** Play the sound every few seconds while `wanted`. It also plays once when turned on, as a test. */
export function updateSound(wanted) {
  const isOn = getPreference("sound") === "on";
  const isDue = !wasOn || (wanted && performance.now() - playedAt >= EVERY_MS);
  wasOn = isOn;
  if (!isOn || !isDue) return;
  playedAt = performance.now();
  audio ??= new AudioContext();
  // A browser blocks sound until the user has clicked. Tones queued before then would all play at once.
  audio.resume();
  if (audio.state !== "running" && !navigator.userActivation?.hasBeenActive) return;
  for (const [i, frequency] of TONES_HZ.entries()) {
    const start = audio.currentTime + 0.25 * i;
    const tone = new OscillatorNode(audio, { frequency });
    tone.connect(new GainNode(audio, { gain: 0.2 })).connect(audio.destination);
    tone.start(start);
    tone.stop(start + 0.2);
  }
}
