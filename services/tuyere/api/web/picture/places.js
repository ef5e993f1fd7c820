// Where on the furnace each tag is measured. A tag's numbered members, such as `stockline_2`, follow it.

import { t } from "../text.js";

// From the top of the furnace down. A place's values stand on one `side` of the drawing, with a line to its `point`.
const PLACES = [
  {
    name: "top-gas",
    side: "left",
    point: [-212, 58],
    title: () => t("Top gas"),
    tags: ["top_pressure", "gas_utilisation", "top_co", "top_co2", "top_h2"],
  },
  {
    name: "uptakes",
    side: "right",
    point: [56, 26],
    title: () => t("Uptakes"),
    tags: ["top_temperature"],
  },
  {
    name: "rods",
    side: "left",
    point: [-95, 232],
    title: () => t("Stock rods"),
    tags: ["stockline"],
  },
  {
    name: "stack",
    side: "left",
    point: [-96, 380],
    title: () => t("Stack"),
    tags: [
      "pressure_drop",
      "upper_pressure_drop",
      "lower_pressure_drop",
      "permeability",
      "resistance_index",
      "solution_loss_carbon",
    ],
  },
  {
    name: "cooling",
    side: "right",
    point: [129, 424],
    title: () => t("Wall cooling"),
    tags: [
      "heat_load",
      "soft_water_flow",
      "soft_water_return_flow",
      "soft_water_inlet_temperature",
      "soft_water_outlet_temperature",
    ],
  },
  {
    name: "blast",
    side: "left",
    point: [-186, 572],
    title: () => t("Blast"),
    tags: [
      "blast_volume",
      "blast_pressure",
      "blast_temperature",
      "oxygen_flow",
      "oxygen_enrichment",
      "blast_moisture",
      "cold_blast_pressure",
      "cold_blast_temperature",
      "blast_per_ton",
    ],
  },
  {
    name: "tuyeres",
    side: "right",
    point: [152, 644],
    title: () => t("Tuyeres"),
    tags: [
      "coal_injection",
      "coal_set_point",
      "coal_rate",
      "flame_temperature",
      "bosh_gas_volume",
      "bosh_gas_index",
      "blast_velocity",
      "blast_kinetic_energy",
    ],
  },
  {
    name: "metal",
    side: "left",
    point: [-180, 756],
    title: () => t("Hot metal"),
    tags: [
      "hot_metal_temperature",
      "hot_metal_si",
      "hot_metal_s",
      "hot_metal_p",
      "hot_metal_mn",
      "hot_metal_ti",
      "hot_metal_v",
    ],
  },
  {
    name: "hearth",
    side: "right",
    point: [124, 722],
    title: () => t("Heat, fuel and output"),
    tags: [
      "heat_index",
      "production",
      "theoretical_iron",
      "oxygen_balance_iron",
      "fuel_rate",
      "coke_rate",
      "coke_consumption",
      "scrap_addition",
      "slag_rate",
      "utilisation_coefficient",
    ],
  },
];

/** The number of a family's member, such as 2 for `stockline_2`, and NaN for any other name. */
export const memberNumber = (name, family) => Number(name.match(`^${family}_(\\d{1,2})$`)?.[1]);

/** The members of a family among some names, in order. */
export const membersOf = (family, names) =>
  names.filter((name) => memberNumber(name, family) >= 0).sort((a, b) => a.localeCompare(b, "en", { numeric: true }));

/** The places at which the furnace measures something, each with only the tags that it has and that `isWanted`. */
export function placesOf({ tags }, isWanted = () => true) {
  const stored = [...tags.values()].filter((tag) => tag.stored && isWanted(tag)).map(({ name }) => name);

  function present(tag) {
    const members = membersOf(tag, stored);
    // The mean of a lone uptake would only repeat it.
    const isShown = stored.includes(tag) && !(members.length === 1 && tags.get(tag).derived);
    return isShown ? [tag, ...members] : members;
  }

  return PLACES.map((place) => ({ ...place, tags: place.tags.flatMap(present) })).filter(({ tags }) => tags.length);
}

/** A plant with only generic variables has no picture. The tab is shown until the tags are known. */
export const hasPicture = (context) => !context.tags.size || placesOf(context).length > 0;
