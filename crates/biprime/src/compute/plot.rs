//! Clusters as files: each row's label, and a picture.

use std::fmt::Write;

use super::Clustering;

/// More rows would only make the picture slow.
const MAX_DRAWN: usize = 5000;

/// The frame's left, right, bottom and top.
const FRAME: [[f64; 2]; 2] = [[90.0, 780.0], [540.0, 40.0]];

impl Clustering {
    /// For one of this process's tables, a CSV of each row's number and its cluster's, both from 1.
    pub fn labels_csv(&self, table: usize) -> String {
        let rows = self.rows.get(table).into_iter().flatten();
        rows.fold("row,cluster\n".into(), |text, row| {
            text + &format!("{},{}\n", row.line, row.cluster + 1)
        })
    }

    /// The centres and this process's own rows, over the first two columns. It shows those rows.
    pub fn to_svg(&self) -> String {
        let all: Vec<_> = self.rows.iter().flatten().collect();
        let rows = all
            .iter()
            .step_by(all.len().div_ceil(MAX_DRAWN).max(1))
            .map(|row| (row.place, row.cluster));
        let centres: Vec<[f64; 2]> = self
            .centroids
            .iter()
            .map(|centre| [0, 1].map(|at| centre.get(at).copied().unwrap_or(0.0)))
            .collect();
        let ranges = [0, 1].map(|axis| {
            let values = || {
                rows.clone()
                    .map(|(place, _)| place)
                    .chain(centres.iter().copied())
                    .map(|place| place[axis])
            };
            [values().fold(f64::INFINITY, f64::min), values().fold(f64::NEG_INFINITY, f64::max)]
        });
        let on_page = |place: [f64; 2]| {
            [0, 1].map(|axis| {
                let [least, most] = ranges[axis];
                let [start, end] = FRAME[axis];
                let share = if most > least { (place[axis] - least) / (most - least) } else { 0.5 };
                start + (end - start) * (0.04 + 0.92 * share)
            })
        };
        let colour = |cluster: usize| format!("hsl({},65%,42%)", (210 + 137 * cluster) % 360);

        let mut svg = String::from(
            "<svg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 800 600' font-family='sans-serif' font-size='13' \
             text-anchor='middle'>\n<rect width='800' height='600' fill='white'/>\n\
             <rect x='90' y='40' width='690' height='500' fill='none' stroke='gray'/>\n",
        );
        let names =
            [0, 1].map(|axis| self.columns.get(axis).map_or(String::new(), |name| escape(name)));
        _ = writeln!(
            svg,
            "<text x='435' y='25'>{} clusters of {} rows</text>",
            self.sizes.len(),
            self.sizes.iter().sum::<u64>()
        );
        _ = writeln!(svg, "<text x='435' y='585'>{}</text>", names[0]);
        _ = writeln!(svg, "<text transform='translate(20 290) rotate(-90)'>{}</text>", names[1]);
        for corner in [0, 1].map(|end| [ranges[0][end], ranges[1][end]]) {
            let [x, y] = on_page(corner);
            let [across, up] = corner.map(|value| value as f32);
            _ = writeln!(
                svg,
                "<text x='{x:.1}' y='558'>{across:?}</text><text x='85' y='{y:.1}' text-anchor='end'>{up:?}</text>"
            );
        }
        for ([x, y], cluster) in rows.clone().map(|(place, cluster)| (on_page(place), cluster)) {
            _ = writeln!(
                svg,
                "<circle cx='{x:.1}' cy='{y:.1}' r='3' fill='{}' opacity='.6'/>",
                colour(cluster)
            );
        }
        for (cluster, [x, y]) in centres.iter().copied().map(on_page).enumerate() {
            _ = writeln!(
                svg,
                "<circle cx='{x:.1}' cy='{y:.1}' r='11' fill='{}' stroke='black'/>",
                colour(cluster)
            );
            _ = writeln!(
                svg,
                "<text x='{x:.1}' y='{y:.1}' dy='4.5' fill='white'>{}</text>",
                cluster + 1
            );
        }
        svg + "</svg>\n"
    }
}

/// XML has no way to write most control characters.
pub(super) fn escape(text: &str) -> String {
    let plain = text
        .chars()
        .take(80)
        .map(|c| if c.is_control() || matches!(c, '\u{fffe}' | '\u{ffff}') { ' ' } else { c });
    plain.collect::<String>().replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}
