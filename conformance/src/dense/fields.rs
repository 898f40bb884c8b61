//! Bytes in the making, as named fields, so that a case can change one and keep the rest.

/// Fields in stored order, under their names in the specification.
#[derive(Clone, Default)]
pub(super) struct Fields(Vec<(&'static str, Vec<u8>)>);

impl Fields {
    pub(super) fn of(name: &'static str, bytes: impl Into<Vec<u8>>) -> Self {
        Self(vec![(name, bytes.into())])
    }

    pub(super) fn push(&mut self, name: &'static str, bytes: impl Into<Vec<u8>>) {
        self.0.push((name, bytes.into()));
    }

    /// The last field of this name.
    pub(super) fn field(&mut self, name: &str) -> &mut Vec<u8> {
        let found = self.0.iter_mut().rfind(|field| field.0 == name);
        &mut found.unwrap_or_else(|| panic!("there is no field '{name}'")).1
    }

    /// A copy in which that field holds `bytes`.
    pub(super) fn with(&self, name: &str, bytes: impl Into<Vec<u8>>) -> Self {
        let mut copy = self.clone();
        *copy.field(name) = bytes.into();
        copy
    }

    /// For each field that is not empty, its name and all bytes up to its last one, which is cut off.
    pub(super) fn cuts(&self) -> Vec<(&'static str, Vec<u8>)> {
        let (mut bytes, mut cuts) = (Vec::new(), Vec::new());
        for (name, field) in self.0.iter().filter(|field| !field.1.is_empty()) {
            bytes.extend(field);
            cuts.retain(|cut: &(&str, _)| cut.0 != *name);
            cuts.push((*name, bytes[..bytes.len() - 1].to_vec()));
        }
        cuts
    }

    pub(super) fn bytes(&self) -> Vec<u8> {
        self.0.iter().flat_map(|field| &field.1).copied().collect()
    }
}
