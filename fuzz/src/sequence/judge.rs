//! A slow and obvious reader of FASTA and FASTQ, after section 1 of `spec/sequences.md`.

const MAX_PREAMBLE: usize = 1 << 16;
const MAX_NAME_LEN: usize = 1 << 16;

#[derive(Debug, Default)]
pub(super) struct Record {
    pub(super) name: Vec<u8>,
    pub(super) bases: Vec<u8>,
    /// In FASTQ only.
    pub(super) scores: Option<Vec<u8>>,
}

/// The records of `text`, unless it has no index.
pub(super) fn records(text: &[u8]) -> Option<Vec<Record>> {
    let (mut records, mut format, mut after_comment) = (Vec::<Record>::new(), None, false);
    let is_whole = |record: &Record| {
        record.scores.as_ref().is_some_and(|scores| scores.len() == record.bases.len())
    };
    for line in text.split(|byte| b"\n\r".contains(byte)) {
        let Some(at) = line.iter().position(u8::is_ascii_graphic) else { continue };
        let (line, lead) = (&line[at..], line[at]);
        let bases = line.iter().filter(|byte| byte.is_ascii_graphic());
        if format.is_none() && lead != b';' {
            require(line.as_ptr().addr() - text.as_ptr().addr() <= MAX_PREAMBLE)?;
            format = Some(lead);
        }
        match (format, lead, records.last_mut()) {
            (_, _, Some(open @ Record { scores: Some(_), .. })) if !is_whole(open) => {
                open.scores.as_mut()?.extend(bases);
            }
            (Some(b'>'), b'>', _)
            | (Some(b'@'), b'@', None | Some(Record { scores: Some(_), .. })) => {
                let mut words = line[1..].split(|byte| b" \t\x0B\x0C".contains(byte));
                let name = words.find(|word| !word.is_empty()).unwrap_or_default().to_vec();
                require(name.len() <= MAX_NAME_LEN)?;
                records.push(Record { name, ..Record::default() });
                after_comment = false;
            }
            (None | Some(b'>'), b';', open) => {
                after_comment = open.is_some_and(|open| !open.bases.is_empty())
            }
            (Some(b'@'), b'+', Some(Record { scores: scores @ None, .. })) => {
                *scores = Some(Vec::new())
            }
            (_, _, Some(open @ Record { scores: None, .. })) if lead != b'@' && !after_comment => {
                open.bases.extend(bases)
            }
            _ => return None,
        }
    }
    require(!text.contains(&0) && (format? == b'>' || records.iter().all(is_whole)))?;
    Some(records)
}

fn require(holds: bool) -> Option<()> {
    holds.then_some(())
}
