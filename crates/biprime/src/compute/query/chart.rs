//! A histogram as a picture.

use std::fmt::Write;

use super::{QueryResult, ResultCell};
use crate::compute::plot::escape;

const WIDTH: f64 = 720.0;
const BAR_HEIGHT: f64 = 150.0;
const PANEL_HEIGHT: usize = 230;

/// More edges than this would overlap as text.
const MAX_LABELS: usize = 10;

impl QueryResult {
    /// For a histogram, a chart with one panel for each group. A withheld bin is hatched.
    pub fn to_svg(&self) -> Option<String> {
        let bins = self.bins?;
        let from = self.columns.len() - 3;
        let count = |row: &[ResultCell]| row[from + 2].to_json().as_f64();
        let tallest = self.rows.iter().filter_map(|row| count(row)).fold(1.0, f64::max);
        let (step, height) = (WIDTH / bins as f64, 40 + PANEL_HEIGHT * self.rows.len() / bins);
        let mut svg = format!(
            "<svg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 800 {height}' font-family='sans-serif' \
             font-size='12' text-anchor='middle'>\n<rect width='100%' height='100%' fill='white'/>\n\
             <pattern id='withheld' width='6' height='6' patternUnits='userSpaceOnUse'>\
             <path d='M0 6L6 0' stroke='#bbb'/></pattern>\n\
             <text x='400' y='22' font-size='16'>{}</text>\n",
            escape(&self.query)
        );
        for (panel, rows) in self.rows.chunks(bins).enumerate() {
            let names = self.columns.iter().zip(&rows[0][..from]);
            let mut title = Vec::from_iter(names.map(|(name, value)| format!("{name} = {value}")));
            if rows.iter().any(|row| count(row).is_none()) {
                title.push("hatched bins are withheld".into());
            }
            let base = (40 + PANEL_HEIGHT * panel + 190) as f64;
            let mut text = |x: f64, y: f64, text: &str| {
                _ = writeln!(svg, "<text x='{x:.1}' y='{y:.1}'>{}</text>", escape(text));
            };
            text(400.0, base - BAR_HEIGHT - 22.0, &title.join(", "));
            text(40.0 + WIDTH, base + 16.0, &rows[bins - 1][from + 1].to_string());
            let mut bars = String::new();
            for (at, row) in rows.iter().enumerate() {
                let left = 40.0 + step * at as f64;
                let height = count(row).map_or(BAR_HEIGHT, |count| BAR_HEIGHT * count / tallest);
                if at % bins.div_ceil(MAX_LABELS) == 0 {
                    text(left, base + 16.0, &row[from].to_string());
                }
                if count(row).is_some() && bins <= 3 * MAX_LABELS {
                    text(left + step / 2.0, base - height - 4.0, &row[from + 2].to_string());
                }
                let fill = count(row).map_or("url(#withheld)", |_| "#0072b2");
                _ = writeln!(
                    bars,
                    "<rect x='{left:.1}' y='{:.1}' width='{:.1}' height='{height:.1}' fill='{fill}'>\
                     <title>{} to {}: {}</title></rect>",
                    base - height,
                    step - 1.0,
                    row[from],
                    row[from + 1],
                    row[from + 2]
                );
            }
            _ = writeln!(svg, "{bars}<path d='M40 {base}h{WIDTH}' stroke='black'/>");
        }
        Some(svg + "</svg>\n")
    }
}
