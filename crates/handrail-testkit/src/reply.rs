//! A tool's reply, and assertions on it.

use serde_json::Value;

/// A tool's reply, split into its JSON, its accessibility tree and its picture.
#[derive(Clone, Default)]
pub struct Reply {
    pub json: Value,
    pub tree: String,
    pub png: Vec<u8>,
    pub is_error: bool,
}

impl Reply {
    /// Asserts that the call succeeded.
    #[track_caller]
    pub fn ok(self) -> Self {
        assert!(!self.is_error && self.json.get("reason").is_none(), "{self:?}");
        self
    }

    /// Asserts that the call failed with this reason, and that the reply says what to do next.
    #[track_caller]
    pub fn fails_with(self, reason: &str) -> Self {
        assert!(self.is_error && self.json["reason"] == reason && self.json["next"].is_string(), "{self:?}");
        self
    }

    /// Asserts that an act failed with this reason, and that its receipt says that no input was sent.
    #[track_caller]
    pub fn refused_with(self, reason: &str) -> Self {
        let receipt = &self.json["receipt"];
        assert!(receipt["status"] == "refused" && receipt["input_outcome"] == "not_dispatched", "{self:?}");
        self.fails_with(reason)
    }

    /// Asserts that the failure's `detail` contains this text.
    #[track_caller]
    pub fn detail_contains(self, text: &str) -> Self {
        assert!(self.json["detail"].as_str().is_some_and(|detail| detail.contains(text)), "{self:?}");
        self
    }

    /// Decodes the picture, and returns its width and its RGB pixels.
    pub fn pixels(&self) -> (usize, Vec<[u8; 3]>) {
        let mut decoder = png::Decoder::new(std::io::Cursor::new(&self.png));
        decoder.set_transformations(png::Transformations::normalize_to_color8());
        let mut reader = decoder.read_info().unwrap();
        let mut bytes = vec![0; reader.output_buffer_size().unwrap()];
        let frame = reader.next_frame(&mut bytes).unwrap();
        let pixels = bytes.chunks(frame.color_type.samples()).map(|pixel| [pixel[0], pixel[1], pixel[2]]);
        (frame.width as usize, pixels.collect())
    }

    /// Returns the receipt's entry for the action at this index of the batch.
    pub fn step(&self, index: usize) -> &Value {
        &self.json["receipt"]["steps"][index]
    }

    /// Returns the tree's first line that contains `text`.
    #[track_caller]
    pub fn line(&self, text: &str) -> &str {
        match self.tree.lines().find(|line| line.contains(text)) {
            Some(line) => line.trim(),
            None => panic!("no {text} in {self:?}"),
        }
    }

    /// Returns the id of the first element whose line in the tree contains `text`.
    #[track_caller]
    pub fn element(&self, text: &str) -> String {
        self.line(text).split(' ').find(|word| word.starts_with('e')).unwrap().into()
    }

    /// Returns the centre point of the first element whose line in the tree contains `text`.
    #[track_caller]
    pub fn centre(&self, text: &str) -> [i64; 2] {
        let point = self.line(text).split(' ').find_map(|word| word.strip_prefix('@')).unwrap();
        serde_json::from_str(&format!("[{point}]")).unwrap()
    }

    /// Returns the observation's first window whose title contains `title`.
    #[track_caller]
    pub fn window(&self, title: &str) -> &Value {
        match self.find_window(title) {
            Some(window) => window,
            None => panic!("no window {title} in {self:?}"),
        }
    }

    /// Does the same as [`Self::window`], for a window that need not be there.
    pub fn find_window(&self, title: &str) -> Option<&Value> {
        let mut windows = self.json["observation"]["windows"].as_array().into_iter().flatten();
        windows.find(|window| window["title"].as_str().unwrap().contains(title))
    }
}

impl std::fmt::Debug for Reply {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(out, "{}\n{}", self.json, self.tree)
    }
}
