//! Which link each request asks for.

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Keys {
    /// Link `k` is asked for in proportion to `1 / k^s`.
    Zipf(f64),
    Uniform,
    /// Each link once, and then the load ends.
    EachOnce,
}

/// Ranks up to this are drawn exactly. Beyond it the continuous curve is off by under 0.001%.
const EXACT_RANKS: u64 = 128;

pub(crate) struct Picker {
    keys: Keys,
    links: u64,
    next: u64,
    /// Cumulative weights of the exact ranks.
    head: Vec<f64>,
    total: f64,
    /// The area under the curve up to the last exact rank.
    head_area: f64,
    pub random: fastrand::Rng,
}

impl Picker {
    pub fn new(keys: Keys, links: u64, seed: u64) -> Self {
        let mut head = Vec::new();
        let mut total = 0.0;
        let mut head_area = 0.0;
        if let Keys::Zipf(skew) = keys {
            for rank in 1..=links.min(EXACT_RANKS) {
                total += (rank as f64).powf(-skew);
                head.push(total);
            }
            head_area = area(head.len() as f64 + 0.5, skew);
            total += area(links as f64 + 0.5, skew) - head_area;
        }
        Self {
            keys,
            links,
            next: 0,
            head,
            total,
            head_area,
            random: fastrand::Rng::with_seed(seed),
        }
    }

    pub fn exhausted(&self) -> bool {
        self.keys == Keys::EachOnce && self.next == self.links
    }

    pub fn pick(&mut self) -> u64 {
        match self.keys {
            Keys::Uniform => self.random.u64(..self.links),
            Keys::EachOnce => {
                self.next += 1;
                self.next - 1
            }
            Keys::Zipf(skew) => {
                let drawn = self.random.f64() * self.total;
                let beyond = drawn - self.head[self.head.len() - 1];
                if beyond < 0.0 {
                    return self.head.partition_point(|&sum| sum <= drawn) as u64;
                }
                let rank = inverse_area(beyond + self.head_area, skew);
                ((rank - 0.5) as u64).min(self.links - 1)
            }
        }
    }
}

/// The integral of `x^-skew`.
fn area(x: f64, skew: f64) -> f64 {
    if skew == 1.0 { x.ln() } else { x.powf(1.0 - skew) / (1.0 - skew) }
}

fn inverse_area(area: f64, skew: f64) -> f64 {
    if skew == 1.0 { area.exp() } else { (area * (1.0 - skew)).powf(1.0 / (1.0 - skew)) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn zipf_draws_follow_the_law() {
        for skew in [0.95, 1.0, 1.2] {
            let (links, draws) = (5000, 200_000);
            let mut picker = Picker::new(Keys::Zipf(skew), links, 7);
            let picks: Vec<_> = (0..draws).map(|_| picker.pick()).collect();
            let weight =
                |ranks: u64| (1..=ranks).map(|rank| (rank as f64).powf(-skew)).sum::<f64>();
            for ranks in [1, 10, 128, 1000, links] {
                let share =
                    picks.iter().filter(|&&pick| pick < ranks).count() as f64 / f64::from(draws);
                assert!(
                    (share - weight(ranks) / weight(links)).abs() < 0.005,
                    "skew {skew}, top {ranks}: {share}"
                );
            }
        }
    }
}
