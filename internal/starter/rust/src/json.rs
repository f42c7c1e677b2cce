//! Just enough JSON for ffcheck's requests, which it trusts.

pub enum Json<'a> {
    /// A number, another literal, or a string. A string keeps its escapes: ffcheck always spells it the same way.
    Word(&'a str),
    Array(Vec<Json<'a>>),
    Object(Vec<(&'a str, Json<'a>)>),
}

impl<'a> Json<'a> {
    /// Takes one value off the front of the text.
    pub fn parse(text: &mut &'a str) -> Self {
        if take(text, '[') {
            let mut items = Vec::new();
            while !take(text, ']') {
                items.push(Self::parse(text));
            }
            Self::Array(items)
        } else if take(text, '{') {
            let mut members = Vec::new();
            while !take(text, '}') {
                members.push((Self::parse(text).text(), Self::parse(text)));
            }
            Self::Object(members)
        } else {
            let quoted = take(text, '"');
            let mut escaped = false;
            let end = text.bytes().position(|c| {
                let ends = if quoted { c == b'"' && !escaped } else { b",]}".contains(&c) };
                escaped = c == b'\\' && !escaped;
                ends
            });
            let end = end.filter(|&end| quoted || end > 0);
            let (word, rest) = text.split_at(end.expect("the request is not JSON"));
            *text = &rest[usize::from(quoted)..];
            Self::Word(word)
        }
    }

    /// Returns an object's member. A missing one is 0, "" or an empty array.
    pub fn get(&self, key: &str) -> &Self {
        static MISSING: Json = Json::Word("");
        match self {
            Self::Object(members) => members.iter().find(|m| m.0 == key).map_or(&MISSING, |m| &m.1),
            _ => &MISSING,
        }
    }

    pub fn text(&self) -> &'a str {
        match self {
            Self::Word(word) => word,
            _ => "",
        }
    }

    /// Also reads "NaN", "Infinity" and "-Infinity".
    pub fn number(&self) -> f64 {
        self.text().trim().parse().unwrap_or_default()
    }

    pub fn list<T>(&self, read: impl Fn(&Self) -> T) -> Vec<T> {
        match self {
            Self::Array(items) => items.iter().map(read).collect(),
            _ => Vec::new(),
        }
    }

    /// Decodes a string in base64.
    pub fn bytes(&self) -> Vec<u8> {
        let (mut bytes, mut bits, mut count) = (Vec::new(), 0u32, 0);
        for c in self.text().trim_end_matches('=').bytes() {
            let digit = match c {
                b'A'..=b'Z' => c - b'A',
                b'a'..=b'z' => c - b'a' + 26,
                b'0'..=b'9' => c - b'0' + 52,
                b'+' => 62,
                _ => 63,
            };
            (bits, count) = (bits << 6 | u32::from(digit), count + 6);
            if count >= 8 {
                count -= 8;
                bytes.push((bits >> count) as u8);
            }
        }
        bytes
    }
}

/// Skips separators, and then `token` if it comes next.
fn take(text: &mut &str, token: char) -> bool {
    *text = text.trim_start_matches([' ', ',', ':']);
    text.strip_prefix(token).map(|rest| *text = rest).is_some()
}

pub fn quote(text: &str) -> String {
    let escape = |c: char| match c {
        '\0'..='\x1f' | '"' | '\\' => format!("\\u{:04x}", c as u32),
        _ => c.to_string(),
    };
    format!("\"{}\"", text.chars().map(escape).collect::<String>())
}

pub fn number(x: &f64) -> String {
    match *x {
        f64::INFINITY => quote("Infinity"),
        f64::NEG_INFINITY => quote("-Infinity"),
        x if x.is_nan() => quote("NaN"),
        x => format!("{x:?}"),
    }
}

pub fn array<T>(items: &[T], write: impl Fn(&T) -> String) -> String {
    format!("[{}]", items.iter().map(write).collect::<Vec<_>>().join(","))
}
