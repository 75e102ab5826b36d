//! The report of a fit. It is drawn from the tables of the fit's folder, and shows whichever of them there are.

mod data;
mod estimates;
mod posterior;
mod residuals;
mod search;
mod sheet;
mod tiles;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde_json::json;

use super::page::Page;
use crate::diagnostic::{Context, Result};
use crate::results::columns::ColumnTable;
use crate::results::summary::Summary;
use sheet::Sheets;

/// The page, which is named after the last two parts of `subject`. Each table comes with the name of its file.
pub fn html(subject: &Path, summary: &Summary, tables: &[(String, ColumnTable)]) -> Result<String> {
    let summary = &serde_json::to_value(summary).context(|| "cannot write the report".to_owned())?;
    let name = PathBuf::from_iter(subject.iter().skip(subject.iter().count().saturating_sub(2)));
    let title = &format!("Fit of {}", name.display());
    let (sheets, result) = (Sheets(tables), &summary["result"]);
    let (measurements, parameters) = (data::measurements(sheets), estimates::parameters(sheets));
    let mut galleries = vec![
        data::gallery(sheets, &measurements),
        residuals::gallery(&measurements, sheets.is_predictive()),
        search::waterfall(sheets),
        estimates::gallery(sheets, &parameters),
        search::profiles(sheets, &parameters, result),
    ];
    galleries.extend(posterior::galleries(sheets, &parameters));
    galleries.retain(|gallery| !gallery.tiles.is_empty());
    if let Some(unit) = summary["time_unit"].as_str() {
        let axes = galleries.iter_mut().flat_map(|gallery| &mut gallery.tiles).map(|tile| &mut tile.x);
        axes.filter(|axis| axis.label == "time").for_each(|axis| axis.label = format!("time ({unit})"));
    }
    let fit = json!({"estimates": estimates::table(&parameters, result), "galleries": galleries});
    let warnings = &Vec::<String>::deserialize(&result["warnings"]).unwrap_or_default();
    Page { title, summary, figures: &[], sources: &BTreeMap::new(), warnings }.with_fit(&fit)
}
