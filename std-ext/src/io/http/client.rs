//! Asks for one URL: follows its redirects, and tries again after a passing fault.

use std::hash::{BuildHasher, RandomState};
use std::ops::Range;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use ureq::Agent;
use ureq::http::Request;
use ureq::http::header::{AUTHORIZATION, RANGE};

use super::agent::connect;
use super::answer::Answer;
use super::fault::Fault;
use super::options::HttpOptions;
use super::transfer::send;
use super::url::Url;
use crate::threads::lock;
use crate::{Error, interrupt};

const MAX_REDIRECTS: usize = 10;
const FIRST_PAUSE: Duration = Duration::from_millis(250);
const LONGEST_PAUSE: Duration = Duration::from_secs(10);

/// The connections of one process to one file.
pub(super) struct Client {
    url: Url,
    options: HttpOptions,
    /// Where the redirects last led.
    route: Mutex<Option<Arc<Route>>>,
}

/// A URL, and the connections to its server.
struct Route {
    url: Url,
    agent: Agent,
    /// What messages call the server.
    server: String,
}

impl Client {
    pub(super) fn new(url: &str, options: &HttpOptions) -> crate::Result<Self> {
        let why = "the URL is malformed; in a password, write / ? and # as %2F %3F and %23";
        let url = Url::parse(url).ok_or_else(|| Error::Invalid(why.into()))?;
        Ok(Self { url, options: options.clone(), route: Mutex::default() })
    }

    /// A client that shares no connection with this one.
    pub(super) fn detached(&self) -> Self {
        Self { url: self.url.clone(), options: self.options.clone(), route: Mutex::default() }
    }

    /// Runs `attempt` until it succeeds, its fault is a lasting one, or the retries are used up.
    pub(super) fn persist<T>(
        &self,
        mut attempt: impl FnMut() -> Result<T, Fault>,
    ) -> Result<T, Fault> {
        let (mut retries, mut backoff) = (0, FIRST_PAUSE);
        loop {
            match attempt() {
                Err(Fault { pause: Some(pause), .. }) if retries < self.options.retries => {
                    // Clients that failed together should not come back together.
                    let jitter = 0.5 + f64::from(RandomState::new().hash_one(()) as u8) / 256.0;
                    sleep(backoff.mul_f64(jitter).max(pause).min(LONGEST_PAUSE))?;
                    (retries, backoff) = (retries + 1, LONGEST_PAUSE.min(2 * backoff));
                }
                Err(fault) if retries > 0 => {
                    return Err(Fault {
                        why: format!("{}, after {} tries", fault.why, retries + 1),
                        ..fault
                    });
                }
                result => return result,
            }
        }
    }

    /// Asks once for `range` of the file, or for all of it.
    pub(super) fn get(&self, range: Option<Range<u64>>) -> Result<Answer, Fault> {
        let known = lock(&self.route).clone();
        if let Some(route) = known {
            let is_redirected = route.url.uri != self.url.uri;
            match self.follow(route, &range) {
                // A redirect often leads to a signed URL, which expires.
                Err(fault) if is_redirected && !fault.is_interruption() => {
                    *lock(&self.route) = None;
                    if fault.pause.is_some() {
                        return Err(fault);
                    }
                }
                result => return result,
            }
        }
        self.follow(self.route_to(self.url.clone(), None)?, &range)
    }

    fn follow(&self, mut route: Arc<Route>, range: &Option<Range<u64>>) -> Result<Answer, Fault> {
        for _ in 0..=MAX_REDIRECTS {
            let (head, body) = send(&route.agent, &route.server, self.request(&route.url, range))?;
            let answer = Answer { server: route.server.clone(), head, body };
            let Some(location) = answer.location() else {
                return answer.checked().inspect(|_| *lock(&self.route) = Some(route));
            };
            let refusal = |why| Fault::other(format!("{} redirects {why}", route.server));
            let url = route.url.join(location).ok_or_else(|| refusal("to no http or https URL"))?;
            if route.url.is_secure() && !url.is_secure() {
                return Err(refusal("from https to http, which is not followed"));
            }
            route = self.route_to(url, Some(&route))?;
        }
        Err(Fault::other(format!("there are more than {MAX_REDIRECTS} redirects")))
    }

    fn route_to(&self, url: Url, from: Option<&Route>) -> Result<Arc<Route>, Fault> {
        let (agent, server) = match from.filter(|from| from.url.has_origin_of(&url)) {
            Some(from) => (from.agent.clone(), from.server.clone()),
            None => connect(&url, self.options.timeout)?,
        };
        Ok(Arc::new(Route { url, agent, server }))
    }

    fn request(&self, url: &Url, range: &Option<Range<u64>>) -> Request<()> {
        let mut request = Request::new(());
        *request.uri_mut() = url.uri.clone();
        let (headers, mut login) = (request.headers_mut(), url.login.as_ref());
        // Any header may be a secret, and is meant for the server that the caller named.
        if url.has_origin_of(&self.url) {
            headers.clone_from(&self.options.headers);
            login = login.or(self.url.login.as_ref());
        }
        if let Some(login) = login {
            headers.entry(AUTHORIZATION).or_insert_with(|| login.clone());
        }
        if let Some(Range { start, end }) = range {
            headers
                .insert(RANGE, format!("bytes={start}-{}", end - 1).parse().expect("it is ASCII"));
        }
        request
    }
}

fn sleep(time: Duration) -> crate::Result<()> {
    let start = Instant::now();
    while let Some(left) = time.checked_sub(start.elapsed()) {
        std::thread::sleep(left.min(interrupt::PERIOD));
        interrupt::check()?;
    }
    Ok(())
}
