//! A single web page that runs a system in the browser, from the native program's tables narrowed to 32 bits.

use bytemuck::cast_slice;
use serde_json::json;

use super::tables::Tables;
use super::{Semantics, outputs, set_spikes};
use crate::diagnostic::{Diagnostic, Result, Source, count};
use crate::emit::program::Options;
use crate::model::spiking::{Eligible, Firing, System};

/// These limits are well within the buffer sizes that every browser allows.
const MAX_NEURONS: usize = 1 << 20;
const MAX_WORDS: usize = 1 << 24;

pub fn page(mut system: System, source: &Source, options: &Options) -> Result<String> {
    set_spikes(&mut system, options)?;
    let tables = Tables::of(&system);
    let neurons = system.neurons.len();
    let Firing { among, alone } = system.firing;
    let switches = [
        ("WEBSNAPSE_V2", options.semantics == Some(Semantics::WebsnapseV2)),
        ("MOST_SPIKES", among == Eligible::MostSpikes),
        ("FEWEST_SPIKES", among == Eligible::FewestSpikes),
        ("ONE_NEURON", alone),
    ];
    let mut constants = vec![json!({"name": "NEURONS", "value": format!("{neurons}u")})];
    constants.extend(switches.map(|(name, value)| json!({"name": name, "value": value})));
    let mut words = Vec::new();
    for (name, table) in narrow_tables(&tables)? {
        constants.push(json!({"name": name, "value": format!("{}u", words.len())}));
        words.extend(table);
    }
    if neurons > MAX_NEURONS || words.len() > MAX_WORDS {
        let limits = format!("{MAX_NEURONS} neurons, and {} MiB of tables", MAX_WORDS >> 18);
        return Err(
            Diagnostic::error(format!("the system is too large for a page, which holds {limits}")).into()
        );
    }
    let sizes = [(neurons, "neuron"), (system.rule_count(), "rule"), (system.synapses.len(), "synapse")];
    let data = json!({
        "title": source.path,
        "about": format!("A spiking neural P system of {}.", sizes.map(|(n, noun)| count(n, noun)).join(", ")),
        "names": (0..neurons as u32).map(|neuron| system.names.of(neuron)).collect::<Vec<_>>(),
        "outputs": outputs(&system),
        "spikes": narrow(tables.spikes.iter().copied(), "a neuron starts with")?,
        "tables": words,
    });
    let template = |path: &str| options.templates.file(path).unwrap_or_default();
    let web_file = |name: &str| template(&format!("spiking/web/{name}"));
    // The modules are concatenated, as a page that is opened from a file cannot import any.
    let modules = [
        template("report/web/controls.js"),
        web_file("engine.js"),
        web_file("raster.js"),
        web_file("page.js"),
    ];
    let script = modules
        .iter()
        .flat_map(|module| module.split_inclusive('\n'))
        .filter(|line| !line.starts_with("import "));
    let view = json!({
        // With `<` escaped, no neuron's name can close the element that holds the data.
        "system": data.to_string().replace('<', "\\u003c"),
        "constants": constants,
        "shader": web_file("step.wgsl"),
        "script": script.collect::<String>(),
        "style": template("report/web/base.css") + &web_file("page.css"),
    });
    options.templates.text_of("spiking", "page.tera", &view)
}

fn narrow(values: impl Iterator<Item = u64>, what: &str) -> Result<Vec<u32>, Diagnostic> {
    let too_large = |value| {
        Diagnostic::error(format!("a page counts in 32 bits, which would overflow: {what} {value}"))
            .help("`cytoforge run` counts in 64 bits")
    };
    values.map(|value| value.try_into().map_err(|_| too_large(value))).collect()
}

fn narrow_tables(tables: &Tables) -> Result<[(&'static str, Vec<u32>); 10]> {
    let clamp = |value: u64| value.try_into().unwrap_or(u32::MAX);
    // A rule for counts beyond 32 bits is never applicable here, so its numbers can be clamped.
    let tests =
        tables.tests.iter().flat_map(|&[first, last, period]| match (first.try_into(), period.try_into()) {
            (Ok(first), Ok(period)) => [first, clamp(last), period],
            (Ok(first), Err(_)) => [first, first, 1],
            (Err(_), _) => [1, 0, 1],
        });
    let produced = narrow(tables.rules.iter().map(|rule| rule.produce), "a rule sends")?;
    let rules = tables.rules.iter().zip(produced);
    let rules = rules.flat_map(|(rule, produce)| {
        [clamp(rule.consume), produce, rule.delay, rule.first_test, rule.end_test]
    });
    let weights = (0..tables.sources.len() as u32).map(|synapse| tables.weight(synapse));
    Ok([
        ("TRAIN_STARTS", tables.train_starts.clone()),
        ("TRAINS", narrow(tables.trains.iter().copied(), "an input sends")?),
        ("INCOMING", cast_slice(&tables.incoming).to_vec()),
        ("SOURCES", tables.sources.clone()),
        ("WEIGHTS", narrow(weights, "a synapse has the weight")?),
        ("KINDS", cast_slice(&tables.kinds).to_vec()),
        ("INDEX", tables.index.clone()),
        ("OPTIONS", tables.options.clone()),
        ("RULES", rules.collect()),
        ("TESTS", tests.collect()),
    ])
}
