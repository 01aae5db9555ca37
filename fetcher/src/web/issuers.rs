//! Intermediate certificates that a server omits, fetched from the address in its own certificate (RFC 5280, 4.2.2.1).
//!
//! Nothing here is trusted. What is fetched only lengthens the chain, which must still lead to a trusted root.

use std::sync::Mutex;
use std::time::Duration;

use cms::cert::CertificateChoices;
use cms::content_info::ContentInfo;
use cms::signed_data::SignedData;
use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;
use shinchaku_shared::address::bare;
use shinchaku_shared::message::Access;
use shinchaku_shared::response::status;
use tokio::time::Instant;
use url::Url;
use x509_cert::Certificate;
use x509_cert::der::oid::ObjectIdentifier;
use x509_cert::der::{Decode, Encode};
use x509_cert::ext::pkix::AuthorityInfoAccessSyntax;
use x509_cert::ext::pkix::name::GeneralName;

use super::clients::Clients;
use super::recent::Recent;
use super::{headers, is_fetchable};
use crate::lock;

const CA_ISSUERS: ObjectIdentifier = ObjectIdentifier::new_unwrap("1.3.6.1.5.5.7.48.2");
/// How many addresses are tried for one request, and how many redirects each may have.
const MAX_ADDRESSES: usize = 4;
const MAX_REDIRECTS: usize = 3;
const MAX_FILE_BYTES: usize = 64 << 10;
const CACHE_BYTES: usize = 1 << 20;
const CACHED_FOR: Duration = Duration::from_hours(24);

type Certificates = Vec<CertificateDer<'static>>;

/// The files that were fetched lately, by their addresses. A few authorities issue most certificates.
pub(super) struct Issuers(Mutex<Recent<(Instant, Certificates)>>);

/// The search for what one server's chain lacks.
#[derive(Default)]
pub(super) struct Search {
    pub found: Certificates,
    tried: Vec<Url>,
    /// Why the last address that failed gave nothing.
    pub trouble: Option<String>,
}

impl Issuers {
    pub(super) fn new() -> Issuers {
        Issuers(Mutex::new(Recent::new(CACHE_BYTES)))
    }

    /// Adds one more file to what the search has found. Returns `false` when no address is left to try.
    pub(super) async fn extend(
        &self,
        search: &mut Search,
        presented: &[CertificateDer<'static>],
        clients: &Clients,
        access: &Access,
    ) -> bool {
        while search.tried.len() < MAX_ADDRESSES {
            // What is missing is most likely the issuer of the certificate that is furthest up the chain.
            let chain = presented.iter().chain(&search.found).rev();
            let next = chain.flat_map(issuer_addresses).find(|url| !search.tried.contains(url));
            let Some(url) = next else { break };
            search.tried.push(url.clone());
            match self.get(&url, clients, access).await {
                Ok(certificates) => {
                    search.found.extend(certificates);
                    return true;
                }
                Err(cause) => search.trouble = Some(format!("{url}: {cause}")),
            }
        }
        false
    }

    async fn get(&self, url: &Url, clients: &Clients, access: &Access) -> Result<Certificates, String> {
        let cached = lock(&self.0).get(url.as_str()).filter(|(fetched, _)| fetched.elapsed() < CACHED_FOR);
        if let Some((_, certificates)) = cached {
            return Ok(certificates);
        }
        let file = download(url.clone(), clients, access).await?;
        let certificates = Some(certificates(&file)).filter(|all| !all.is_empty()).ok_or("it holds no certificate")?;
        lock(&self.0).insert(url.to_string(), (Instant::now(), certificates.clone()), url.as_str().len() + file.len());
        Ok(certificates)
    }
}

/// Goes through the address guard and the proxy, with none of the source's secrets.
async fn download(mut url: Url, clients: &Clients, access: &Access) -> Result<Vec<u8>, String> {
    for _ in 0..=MAX_REDIRECTS {
        let route = clients.route(&url, access).map_err(|failure| failure.message)?;
        let client = clients.open(&route, &[]).await.map_err(|failure| failure.message)?;
        let mut response = client.get(url.clone()).send().await.map_err(|error| route.explain(&error).message)?;
        if let Some(next) = headers::redirect(response.status(), response.headers(), &url) {
            url = next;
            continue;
        }
        if !response.status().is_success() {
            return Err(format!("the server answered {}", status::words(response.status())));
        }
        let mut file = Vec::new();
        while let Some(chunk) = response.chunk().await.map_err(|error| route.explain(&error).message)? {
            file.extend_from_slice(&chunk);
            if file.len() > MAX_FILE_BYTES {
                return Err("it is too large for a certificate".into());
            }
        }
        return Ok(file);
    }
    Err("it redirects too often".into())
}

fn issuer_addresses(certificate: &CertificateDer<'static>) -> Vec<Url> {
    let extension = Certificate::from_der(certificate)
        .and_then(|certificate| certificate.tbs_certificate.get::<AuthorityInfoAccessSyntax>());
    let descriptions = extension.ok().flatten().map(|(_critical, extension)| extension.0).unwrap_or_default();
    let issuers = descriptions.into_iter().filter(|description| description.access_method == CA_ISSUERS);
    let addresses = issuers.filter_map(|description| match description.access_location {
        GeneralName::UniformResourceIdentifier(address) => Url::parse(address.as_str()).ok(),
        _ => None,
    });
    addresses.filter(is_fetchable).map(bare).collect()
}

/// Authorities publish one certificate in DER, a PKCS #7 bundle, or PEM.
fn certificates(file: &[u8]) -> Certificates {
    if Certificate::from_der(file).is_ok() {
        return vec![file.to_vec().into()];
    }
    let Ok(bundle) = ContentInfo::from_der(file).and_then(|info| info.content.decode_as::<SignedData>()) else {
        return CertificateDer::pem_slice_iter(file).map_while(Result::ok).collect();
    };
    let members = bundle.certificates.into_iter().flat_map(|set| set.0.into_vec());
    let encoded = members.filter_map(|member| match member {
        CertificateChoices::Certificate(certificate) => certificate.to_der().ok(),
        CertificateChoices::Other(_) => None,
    });
    encoded.map(CertificateDer::from).collect()
}
