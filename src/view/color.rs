//! The colours of boards.

use std::fmt;

/// A colour. It prints as `#rrggbb`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Rgb(pub [u8; 3]);

impl Rgb {
    pub const PAPER: Rgb = Rgb::hex(0xfaf8f2);
    pub const INK: Rgb = Rgb::hex(0x38332d);
    pub const FAINT: Rgb = Rgb::hex(0x7d7468);
    pub const WALL: Rgb = Rgb::hex(0x57504a);
    pub const FLOOR: Rgb = Rgb::hex(0xf0eadd);
    pub const GUTTER: Rgb = Rgb::hex(0xe0d7c6);
    pub const TRAY_FLOOR: Rgb = Rgb::hex(0xcdc1b4);
    pub const TRAY_GUTTER: Rgb = Rgb::hex(0xb8aa9c);
    pub const WHITE: Rgb = Rgb::hex(0xffffff);
    pub const BLACK: Rgb = Rgb::hex(0x000000);
    /// For the piece that the rules single out.
    pub const ACCENT: Rgb = Rgb::hex(0xd9503f);
    pub const LAMP: Rgb = Rgb::hex(0xffd54a);

    pub const fn hex(rgb: u32) -> Rgb {
        Rgb([(rgb >> 16) as u8, (rgb >> 8) as u8, rgb as u8])
    }

    /// The `n`th of a round of colours that are easy to tell apart.
    pub fn distinct(n: usize) -> Rgb {
        const ROUND: [u32; 10] =
            [0x4a82c3, 0xeeb04a, 0x4f9f6f, 0x9070c0, 0x62c0c4, 0xe58fb2, 0xa5734d, 0xb1bd55, 0x66798e, 0xf08d55];
        Rgb::hex(ROUND[n % ROUND.len()])
    }

    /// The `n`th step, from 0, of a scale that warms up: for numbers that grow as a game goes on.
    pub fn heat(n: usize) -> Rgb {
        const STEPS: [u32; 17] = [
            0xf1e8dc, 0xeedfc2, 0xf3b277, 0xf49560, 0xf17a5c, 0xec5a38, 0xf0d477, 0xeecb5e, 0xecc246, 0xeab92f,
            0xe8ae12, 0x58a87c, 0x3a948e, 0x3c78b4, 0x6059b0, 0x86459c, 0x3c3a34,
        ];
        Rgb::hex(STEPS[n.min(STEPS.len() - 1)])
    }

    /// A point, from 0 to 1, on a smooth scale through many hues.
    pub fn spectrum(at: f32) -> Rgb {
        const STOPS: [u32; 6] = [0xee8868, 0xf2bd58, 0xa9cc6c, 0x63c2ae, 0x6ea6e0, 0xb193dc];
        let at = at.clamp(0.0, 1.0) * (STOPS.len() - 1) as f32;
        let below = (at as usize).min(STOPS.len() - 2);
        Rgb::hex(STOPS[below]).mix(Rgb::hex(STOPS[below + 1]), at - below as f32)
    }

    /// The colour that a word such as `red` names, softened to sit with the others.
    pub fn named(word: &str) -> Option<Rgb> {
        Some(Rgb::hex(match word.to_ascii_lowercase().as_str() {
            "red" => 0xd9503f,
            "orange" => 0xf08d3c,
            "yellow" | "gold" => 0xf3cf45,
            "green" => 0x4f9f5f,
            "lime" => 0xa6d354,
            "teal" => 0x2f9791,
            "cyan" => 0x66cfdc,
            "blue" => 0x4279c9,
            "purple" | "violet" => 0x8b62c0,
            "magenta" => 0xcb4fae,
            "pink" => 0xf0a0bd,
            "brown" => 0x94623f,
            "grey" | "gray" | "silver" => 0xa5a5a5,
            "white" => 0xfdfdfb,
            "black" => 0x2e2d30,
            _ => return None,
        }))
    }

    /// This colour, a share of the way to another.
    pub fn mix(self, other: Rgb, share: f32) -> Rgb {
        Rgb(std::array::from_fn(|i| (self.0[i] as f32 * (1.0 - share) + other.0[i] as f32 * share).round() as u8))
    }

    /// The colour of an outline round this one.
    pub fn edge(self) -> Rgb {
        self.mix(Rgb::BLACK, 0.3)
    }

    /// The colour of text on this one.
    pub fn ink(self) -> Rgb {
        let [red, green, blue] = self.0.map(f32::from);
        if 0.299 * red + 0.587 * green + 0.114 * blue > 150.0 { Rgb::INK } else { Rgb::WHITE }
    }

    /// The nearest of a terminal's 256 colours, leaving out the 16 that themes change.
    pub fn indexed(self) -> u8 {
        let level = |n: u8| if n == 0 { 0 } else { 55 + 40 * n };
        let color = |n: u8| match n {
            232.. => [8 + 10 * (n - 232); 3],
            _ => [(n - 16) / 36, (n - 16) / 6 % 6, (n - 16) % 6].map(level),
        };
        let distance = |n: &u8| color(*n).iter().zip(self.0).map(|(a, b)| u32::from(a.abs_diff(b)).pow(2)).sum::<u32>();
        (16..=255).min_by_key(distance).unwrap_or(16)
    }
}

impl fmt::Display for Rgb {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "#{:02x}{:02x}{:02x}", self.0[0], self.0[1], self.0[2])
    }
}
