//! Ball sort: six colours in eight tubes.

use crate::{Found, Race, search};

const HEIGHT: usize = 4;
/// Each tube from the bottom up.
const TUBES: [&str; 8] = ["eddf", "bacb", "dfba", "bcfe", "ecaf", "daec", "", ""];

pub fn race() -> Race {
    let list = |tube: &str| format!("[{}]", tube.chars().map(String::from).collect::<Vec<_>>().join(", "));
    let tubes = TUBES.map(list).join(", ");
    let text =
        format!("use \"ball-sort\"\nenum Ball {{ a, b, c, d, e, f }}\ntubes = {}\ntube = [{tubes}]", TUBES.len());
    Race { name: "ball sort", text, peer }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Tube {
    /// 0 above the top ball.
    balls: [u8; HEIGHT],
    len: u8,
}

impl Tube {
    const EMPTY: Tube = Tube { balls: [0; HEIGHT], len: 0 };

    fn top(&self) -> Option<u8> {
        self.balls[..self.len.into()].last().copied()
    }

    fn with(mut self, ball: u8) -> Tube {
        self.balls[usize::from(self.len)] = ball;
        Tube { len: self.len + 1, ..self }
    }

    fn without_top(mut self) -> Tube {
        self.balls[usize::from(self.len) - 1] = 0;
        Tube { len: self.len - 1, ..self }
    }
}

fn peer() -> Found {
    let successors = |tubes: &[Tube; TUBES.len()]| {
        let mut all = Vec::new();
        for (from, ball) in tubes.iter().enumerate().filter_map(|(from, tube)| Some((from, tube.top()?))) {
            for (to, tube) in tubes.iter().enumerate() {
                if to != from && usize::from(tube.len) < HEIGHT && tube.top().is_none_or(|top| top == ball) {
                    let mut next = *tubes;
                    (next[from], next[to]) = (tubes[from].without_top(), tube.with(ball));
                    all.push(next);
                }
            }
        }
        all
    };
    let start = TUBES.map(|balls| balls.bytes().fold(Tube::EMPTY, Tube::with));
    search(start, successors, |tubes| tubes.iter().all(|tube| tube.balls == [tube.balls[0]; HEIGHT]))
}
