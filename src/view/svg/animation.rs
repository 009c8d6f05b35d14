//! A line of play as an SVG that plays by itself, with no script, so that it runs inside an `<img>`.

use super::{Sheet, text, text_width};
use crate::model::{Model, State};
use crate::view::color::Rgb;
use crate::view::scene::{Point, Sprite, Stage};

/// How long the first and the last position are held, in seconds.
const HOLD: (f64, f64) = (1.0, 2.5);

/// Plays through positions, over and over. There is a caption for each move, so one fewer than the positions.
pub fn animation(model: &Model, states: &[State], captions: &[String]) -> String {
    let sheet = Sheet::new(Stage::new(model));
    let [first, _, ..] = states else { return sheet.picture(states.first().unwrap_or(&model.laid_out)) };
    let clock = Clock::new(states.len() - 1);
    let captions: Vec<_> = std::iter::once(&model.name).chain(captions).take(states.len()).collect();
    let width = captions.iter().map(|caption| text_width(caption, 13) + 28).fold(sheet.width, i32::max);

    let mut body = format!("<g transform=\"translate({})\">\n{}", (width - sheet.width) / 2, sheet.backdrop(first));
    body.extend(tracks(&sheet, states).iter().map(|track| track.draw(&sheet, &clock)));
    body += "</g>\n";
    for (frame, caption) in captions.iter().enumerate() {
        let words = text(Point { x: width / 2, y: sheet.height + 2 }, 13, Rgb::INK, caption);
        body += &format!("<g{}{words}</g>\n", clock.shown(frame, frame));
    }
    let (bar, y, times) = (width - 28, sheet.height + 18, [0.0, clock.begins(1), clock.begins(states.len()), 1.0]);
    body += &format!(
        "<rect x=\"14\" y=\"{y}\" width=\"{bar}\" height=\"4\" rx=\"2\" fill=\"{}\"/>\
         <rect x=\"14\" y=\"{y}\" width=\"0\" height=\"4\" rx=\"2\" fill=\"{}\">\
         <animate attributeName=\"width\" values=\"0;0;{bar};{bar}\" {}/></rect>\n",
        Rgb::GUTTER,
        Rgb::ACCENT,
        clock.timing(&times)
    );
    sheet.document(width, sheet.height + 34, &body)
}

/// One sprite through the frames in which it keeps its look.
struct Track {
    sprite: Sprite,
    first: usize,
    /// Where it comes from, then where it is in each of its frames.
    places: Vec<Point>,
}

/// Follows each sprite from frame to frame: a piece by its identity, and anything else by its look.
fn tracks(sheet: &Sheet, states: &[State]) -> Vec<Track> {
    let (mut tracks, mut live): (Vec<Track>, Vec<usize>) = Default::default();
    for (frame, state) in states.iter().enumerate() {
        let sprites = sheet.stage.actors(state);
        let alike = |a: &Sprite, b: &Sprite| a.piece == b.piece && a.look == b.look;
        let mut heirs: Vec<Option<usize>> = vec![None; sprites.len()];
        let mut left = live.clone();
        for may_travel in [false, true] {
            for (sprite, heir) in sprites.iter().zip(&mut heirs).filter(|(_, heir)| heir.is_none()) {
                let to = sheet.locate(sprite.place);
                let far = |i: usize| tracks[left[i]].places.last().map_or(0.0, |from| from.distance(to));
                let kin = (0..left.len()).filter(|&i| alike(&tracks[left[i]].sprite, sprite));
                let Some(nearest) = kin.min_by(|&a, &b| far(a).total_cmp(&far(b))) else { continue };
                // Where like things come and go, there is no telling which went where.
                let is_kept = || {
                    let before = live.iter().filter(|&&track| alike(&tracks[track].sprite, sprite)).count();
                    before == sprites.iter().filter(|other| alike(other, sprite)).count()
                };
                if far(nearest) == 0.0 || may_travel && sprite.look.shape.travels() && is_kept() {
                    *heir = Some(left.remove(nearest));
                }
            }
        }
        live.clear();
        for (sprite, heir) in sprites.into_iter().zip(heirs) {
            let to = sheet.locate(sprite.place);
            let track = heir.unwrap_or_else(|| {
                let is_same = |old: &&Track| sprite.piece.is_some() && old.sprite.piece == sprite.piece;
                let old = left.iter().map(|&track| &tracks[track]).find(is_same);
                let from =
                    old.filter(|old| old.sprite.look.shape == sprite.look.shape).and_then(|old| old.places.last());
                tracks.push(Track { places: vec![from.copied().unwrap_or(to)], sprite, first: frame });
                tracks.len() - 1
            });
            tracks[track].places.push(to);
            live.push(track);
        }
    }
    tracks.sort_by_key(|track| (track.sprite.piece.is_some(), track.sprite.look.shape.travels()));
    tracks
}

impl Track {
    fn draw(&self, sheet: &Sheet, clock: &Clock) -> String {
        let mut keys = vec![(0.0, self.places[0])];
        for (i, pair) in self.places.windows(2).enumerate().filter(|(_, pair)| pair[0] != pair[1]) {
            let begins = clock.begins(self.first + i);
            keys.extend([(begins, pair[0]), (begins + 0.8 * clock.step / clock.total, pair[1])]);
        }
        let mut motion = String::new();
        if let [_, .., (_, last)] = keys[..] {
            keys.push((1.0, last));
            let values: Vec<_> = keys.iter().map(|(_, at)| format!("{} {}", at.x, at.y)).collect();
            let timing = clock.timing(&keys.iter().map(|(time, _)| *time).collect::<Vec<_>>());
            motion = format!(
                r#"<animateTransform attributeName="transform" type="translate" values="{}" {timing}/>"#,
                values.join(";")
            );
        }
        let (Point { x, y }, shown) = (self.places[0], clock.shown(self.first, self.first + self.places.len() - 2));
        format!("<g transform=\"translate({x} {y})\"{shown}{motion}{}</g>\n", sheet.look(&self.sprite))
    }
}

/// When each frame is, as a share of the whole loop.
struct Clock {
    moves: usize,
    step: f64,
    total: f64,
}

impl Clock {
    fn new(moves: usize) -> Clock {
        let step = (30.0 / moves as f64).clamp(0.15, 0.7);
        Clock { moves, step, total: HOLD.0 + step * moves as f64 + HOLD.1 }
    }

    /// When the move that leads to a frame begins.
    fn begins(&self, frame: usize) -> f64 {
        if frame == 0 { 0.0 } else { (HOLD.0 + self.step * (frame - 1) as f64) / self.total }
    }

    fn timing(&self, times: &[f64]) -> String {
        let times: Vec<_> = times.iter().map(|time| ((time * 1e6).round() / 1e6).to_string()).collect();
        format!(r#"keyTimes="{}" dur="{:.2}s" repeatCount="indefinite""#, times.join(";"), self.total)
    }

    /// Ends the opening tag of a group that is seen from one frame to another. A still viewer sees the first frame.
    fn shown(&self, first: usize, last: usize) -> String {
        let (opening, values, times) = match (first == 0, last == self.moves) {
            (true, true) => return ">".to_owned(),
            (true, false) => ("", "1;0", vec![0.0, self.begins(last + 1)]),
            (false, true) => (" opacity=\"0\"", "0;1", vec![0.0, self.begins(first)]),
            (false, false) => (" opacity=\"0\"", "0;1;0", vec![0.0, self.begins(first), self.begins(last + 1)]),
        };
        let timing = self.timing(&times);
        format!(r#"{opening}><animate attributeName="opacity" calcMode="discrete" values="{values}" {timing}/>"#)
    }
}
