//! Counts and bracketed groups, as in `3#2(-$)`, which compress Sokoban boards and solutions.

/// Why a text cannot be expanded.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fault {
    TooLong,
    /// A bracket with no partner, or a count with nothing after it.
    Malformed,
}

/// `text` written out in full, if that takes at most `limit` bytes.
pub fn expand(text: &str, limit: usize) -> Result<String, Fault> {
    let mut out = String::new();
    let mut count: Option<usize> = None;
    // For each open bracket, where its group begins and how often it stands.
    let mut groups = Vec::new();
    for c in text.chars() {
        if let Some(digit) = c.to_digit(10) {
            count = Some(count.unwrap_or(0).saturating_mul(10).saturating_add(digit as usize));
            continue;
        }
        let here = (out.len(), count.unwrap_or(1));
        let (start, times) = match (c, count.take()) {
            (_, Some(0)) | (')', Some(_)) => return Err(Fault::Malformed),
            ('(', _) => {
                groups.push(here);
                continue;
            }
            (')', None) => groups.pop().ok_or(Fault::Malformed)?,
            _ => {
                out.push(c);
                here
            }
        };
        let end = out.len();
        if (end - start).saturating_mul(times).saturating_add(start) > limit {
            return Err(Fault::TooLong);
        }
        if start < end {
            (1..times).for_each(|_| out.extend_from_within(start..end));
        }
    }
    if count.is_some() || !groups.is_empty() { Err(Fault::Malformed) } else { Ok(out) }
}
