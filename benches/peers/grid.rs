//! A picture with a wall all round it, whose cells are numbered in reading order.

pub struct Grid {
    symbols: Vec<u8>,
    width: i16,
}

impl Grid {
    pub fn new(picture: &str) -> Grid {
        let width = picture.lines().next().map_or(0, str::len) as i16;
        Grid { symbols: picture.lines().flat_map(str::bytes).collect(), width }
    }

    /// What to add to a cell to go up, right, down and left.
    pub fn steps(&self) -> [i16; 4] {
        [-self.width, 1, self.width, -1]
    }

    pub fn at(&self, cell: i16) -> u8 {
        self.symbols[cell as usize]
    }

    /// The cells drawn with each of some symbols in turn.
    pub fn find<const N: usize>(&self, symbols: &str) -> [i16; N] {
        let drawn = |symbol| (0..self.symbols.len() as i16).filter(move |&cell| self.at(cell) == symbol);
        symbols.bytes().flat_map(drawn).collect::<Vec<_>>().try_into().expect("the picture has that many")
    }
}
