//! What a tool answered, and assertions on it.

use serde_json::Value;

/// A tool's result, taken apart.
#[derive(Clone, Default)]
pub struct Reply {
    pub json: Value,
    pub tree: String,
    pub png: Vec<u8>,
    pub is_error: bool,
}

impl Reply {
    #[track_caller]
    pub fn ok(self) -> Self {
        assert!(!self.is_error && self.json.get("reason").is_none(), "{self:?}");
        self
    }

    #[track_caller]
    pub fn fails_with(self, reason: &str) -> Self {
        assert!(self.is_error && self.json["reason"] == reason && self.json["next"].is_string(), "{self:?}");
        self
    }

    /// An act that failed, and whose receipt says that nothing was sent.
    #[track_caller]
    pub fn refused_with(self, reason: &str) -> Self {
        let receipt = &self.json["receipt"];
        assert!(receipt["status"] == "refused" && receipt["input_outcome"] == "not_dispatched", "{self:?}");
        self.fails_with(reason)
    }

    #[track_caller]
    pub fn naming(self, text: &str) -> Self {
        assert!(self.json["detail"].as_str().is_some_and(|detail| detail.contains(text)), "{self:?}");
        self
    }

    /// The picture's width, and its pixels.
    pub fn pixels(&self) -> (usize, Vec<[u8; 3]>) {
        let mut decoder = png::Decoder::new(std::io::Cursor::new(&self.png));
        decoder.set_transformations(png::Transformations::normalize_to_color8());
        let mut reader = decoder.read_info().unwrap();
        let mut bytes = vec![0; reader.output_buffer_size().unwrap()];
        let frame = reader.next_frame(&mut bytes).unwrap();
        (
            frame.width as usize,
            bytes.chunks(frame.color_type.samples()).map(|pixel| [pixel[0], pixel[1], pixel[2]]).collect(),
        )
    }

    pub fn step(&self, index: usize) -> &Value {
        &self.json["receipt"]["steps"][index]
    }

    /// The tree's first line that holds `text`.
    #[track_caller]
    pub fn line(&self, text: &str) -> &str {
        self.tree
            .lines()
            .find(|line| line.contains(text))
            .unwrap_or_else(|| panic!("no {text} in {self:?}"))
            .trim()
    }

    #[track_caller]
    pub fn element(&self, text: &str) -> String {
        self.line(text).split(' ').find(|word| word.starts_with('e')).unwrap().into()
    }

    #[track_caller]
    pub fn centre(&self, text: &str) -> [i64; 2] {
        let place = self.line(text).split(' ').find_map(|word| word.strip_prefix('@')).unwrap();
        serde_json::from_str(&format!("[{place}]")).unwrap()
    }

    #[track_caller]
    pub fn window(&self, title: &str) -> &Value {
        let windows = self.json["observation"]["windows"].as_array().into_iter().flatten();
        let mut titled = windows.filter(|window| window["title"].as_str().unwrap().contains(title));
        titled.next().unwrap_or_else(|| panic!("no window {title} in {self:?}"))
    }
}

impl std::fmt::Debug for Reply {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(out, "{}\n{}", self.json, self.tree)
    }
}
