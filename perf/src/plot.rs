//! Plots as SVG.

use anyhow::Result;
use plotters::{
    prelude::*,
    style::text_anchor::{HPos, Pos, VPos},
};
use serde::Serialize;
use std::path::Path;

const COLOURS: [RGBColor; 6] = [
    RGBColor(120, 120, 120),
    RGBColor(213, 60, 30),
    RGBColor(0, 140, 90),
    RGBColor(0, 100, 190),
    RGBColor(170, 90, 170),
    RGBColor(200, 150, 0),
];

#[derive(Serialize)]
pub struct Plot {
    pub file: &'static str,
    pub title: String,
    pub x_label: &'static str,
    pub y_label: &'static str,
    /// The places on the x axis, evenly spaced.
    pub xs: Vec<String>,
    /// A line may end early.
    pub lines: Vec<(String, Vec<f64>)>,
}

/// One panel for each load, with a bar for each server. Each panel has its own scale.
pub fn bars(path: &Path, title: &str, panels: &[(&str, Vec<(String, f64)>)]) -> Result<()> {
    const NAMES_WIDTH: i32 = 120;
    const LONGEST: f64 = 180.0;
    let rows = panels.len().div_ceil(2).max(1);
    let area = SVGBackend::new(path, (720, 30 + 170 * rows as u32)).into_drawing_area();
    area.fill(&WHITE)?;
    let text = |size, side| TextStyle::from(("sans-serif", size)).pos(Pos::new(side, VPos::Center));
    let below = area.margin(10, 0, 0, 0).titled(title, ("sans-serif", 20))?;
    for (panel, (load, bars)) in below.split_evenly((rows, 2)).iter().zip(panels) {
        panel.draw_text(load, &text(18, HPos::Left), (NAMES_WIDTH, 22))?;
        let most = bars.iter().map(|bar| bar.1).fold(0.0, f64::max);
        for (((name, value), colour), y) in bars.iter().zip(COLOURS).zip((48..).step_by(23)) {
            let end = NAMES_WIDTH + (value / most * LONGEST).ceil() as i32;
            panel.draw_text(name, &text(15, HPos::Right), (NAMES_WIDTH - 8, y))?;
            panel.draw(&Rectangle::new([(NAMES_WIDTH, y - 8), (end, y + 8)], colour.filled()))?;
            let digits = if most < 100.0 { 1 } else { 0 };
            panel.draw_text(&format!("{value:.digits$}"), &text(15, HPos::Left), (end + 6, y))?;
        }
    }
    Ok(area.present()?)
}

impl Plot {
    /// The y axis is logarithmic.
    pub fn draw(&self, directory: &Path) -> Result<()> {
        let path = directory.join(self.file);
        let area = SVGBackend::new(&path, (720, 400)).into_drawing_area();
        area.fill(&WHITE)?;
        let ys = || self.lines.iter().flat_map(|(_, ys)| ys.iter().copied());
        let (least, most) = (ys().fold(f64::MAX, f64::min), ys().fold(0.0, f64::max));
        let mut chart = ChartBuilder::on(&area)
            .caption(&self.title, ("sans-serif", 19))
            .margin(16)
            .margin_right(40)
            .x_label_area_size(44)
            .y_label_area_size(64)
            .build_cartesian_2d(
                0..self.xs.len().max(2) - 1,
                (least / 1.5..most * 2.0).log_scale(),
            )?;
        chart
            .configure_mesh()
            .light_line_style(TRANSPARENT)
            .label_style(("sans-serif", 14))
            .x_labels(self.xs.len())
            .x_label_formatter(&|&at| self.xs.get(at).cloned().unwrap_or_default())
            .y_label_formatter(&|y| format!("{}", (y * 100.0).round() / 100.0))
            .x_desc(self.x_label)
            .y_desc(self.y_label)
            .draw()?;
        for ((name, ys), colour) in self.lines.iter().zip(COLOURS.into_iter().cycle()) {
            let line =
                LineSeries::new(ys.iter().copied().enumerate(), colour.filled().stroke_width(2))
                    .point_size(3);
            chart.draw_series(line)?.label(name).legend(move |(x, y)| {
                PathElement::new([(x, y), (x + 18, y)], colour.stroke_width(3))
            });
        }
        let mut legend = chart.configure_series_labels();
        legend
            .position(SeriesLabelPosition::UpperLeft)
            .label_font(("sans-serif", 14))
            .background_style(WHITE.mix(0.85))
            .draw()?;
        Ok(area.present()?)
    }
}
