//! Decode speed against ratio, a panel for each input.

use std::path::Path;

use anyhow::Result;
use plotters::prelude::*;

use crate::whole::Table;

const PANEL: (u32, u32) = (820, 400);
const OURS: [(&str, RGBColor); 3] = [
    ("fast", RGBColor(213, 94, 0)),
    ("open", RGBColor(0, 158, 115)),
    ("default", RGBColor(0, 114, 178)),
];
const PEER: RGBColor = RGBColor(110, 110, 110);

pub fn draw(path: &Path, tables: &[Table]) -> Result<()> {
    let root = SVGBackend::new(path, (PANEL.0, PANEL.1 * tables.len() as u32)).into_drawing_area();
    root.fill(&WHITE)?;
    for (table, panel) in tables.iter().zip(root.split_evenly((tables.len(), 1))) {
        let totals = table.totals();
        let named = table.codecs.iter().zip(&totals).filter(|(name, _)| *name != "memcpy");
        let points: Vec<_> =
            named.map(|(name, cell)| (name, cell.ratio(), cell.decompress_speed() / 1e3)).collect();
        let least_ratio = points.iter().map(|point| point.1).fold(f64::MAX, f64::min);
        let (ratio, speed) = points.iter().fold((1.0, 0.0), |(x, y), p| (p.1.max(x), p.2.max(y)));

        let mut chart = ChartBuilder::on(&panel)
            .caption(&table.name, ("sans-serif", 20))
            .margin(12)
            .x_label_area_size(40)
            .y_label_area_size(50)
            .build_cartesian_2d(0.9 * least_ratio..1.1 * ratio, 0.0..1.1 * speed)?;
        chart.configure_mesh().max_light_lines(0).x_desc("ratio").y_desc("decode GB/s").draw()?;
        chart.draw_series(points.iter().map(|&(name, ratio, speed)| {
            let color =
                OURS.iter().find(|ours| name.starts_with(ours.0)).map_or(PEER, |ours| ours.1);
            let label =
                Text::new(name.clone(), (7, -12), ("sans-serif", 14).into_font().color(&color));
            EmptyElement::at((ratio, speed)) + Circle::new((0, 0), 4, color.filled()) + label
        }))?;
    }
    Ok(root.present()?)
}
