//! Tests of `puzl graph`, `puzl hint` and `puzl play`.

#[path = "../common/mod.rs"]
mod common;
mod graph;
mod hint;
#[cfg(unix)]
mod play;

/// A title, a level's name, symbols and glyphs that mean something in HTML, XML, DOT or a terminal.
const HOSTILE: &str = "puzzle \"</script><script>alert('&amp;')</script>\x1b[31m\"
piece Thing
legend { \"</script>\", \"<!--&\x1b[2J\" = Thing }
move go(t: Thing, d: Dir) { step(t, d) }
goal Thing[(2, 0)] != none // </pre><b>
show { \"</script>\" = '<' }
level \"{{script}} ]]> \\\" \\\\N \x07\" {
  map words \"\"\"
    </script> <!--&\x1b[2J .
  \"\"\"
}
";
