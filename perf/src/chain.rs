//! A certificate chain with the shape and size of one from Let's Encrypt.
//!
//! That is a leaf with two signed certificate timestamps, and a P-384 intermediate that an RSA 4096
//! root has signed. The root is not sent.

use crate::lab::{HOST, Lab};
use anyhow::Result;
use rcgen::{
    BasicConstraints, CertificateParams, CrlDistributionPoint, CustomExtension, DistinguishedName,
    DnType, ExtendedKeyUsagePurpose, IsCa, Issuer, KeyPair, KeyUsagePurpose,
    PKCS_ECDSA_P256_SHA256, PKCS_ECDSA_P384_SHA384, PKCS_RSA_SHA256, RsaKeySize,
};
use std::{fs, path::Path};

const AUTHORITY_ACCESS: &[u64] = &[1, 3, 6, 1, 5, 5, 7, 1, 1];
const POLICIES: &[u64] = &[2, 5, 29, 32];
const TIMESTAMPS: &[u64] = &[1, 3, 6, 1, 4, 1, 11129, 2, 4, 2];

/// In DER: 1.3.6.1.5.5.7.48.2, where the issuer's certificate is.
const CA_ISSUERS: &[u8] = b"\x06\x08\x2b\x06\x01\x05\x05\x07\x30\x02";
/// In DER: 2.23.140.1.2.1, the policy of domain validation.
const DOMAIN_VALIDATED: &[u8] = b"\x06\x06\x67\x81\x0c\x01\x02\x01";
const OCTET_STRING: u8 = 0x04;
const SEQUENCE: u8 = 0x30;
const URI: u8 = 0x86;

#[derive(Clone, Copy, Debug)]
pub enum KeyKind {
    EcdsaP256,
    Rsa2048,
}

/// The paths of two PEM files.
pub struct Chain {
    pub certificates: String,
    pub key: String,
}

impl Chain {
    /// Issued the first time that this kind is asked for.
    pub fn issue(lab: &Lab, kind: KeyKind) -> Result<Self> {
        let certificates = lab.path(&format!("{kind:?}.pem")).display().to_string();
        let chain = Self { key: format!("{certificates}.key"), certificates };
        if !Path::new(&chain.key).exists() {
            chain.write(kind)?;
        }
        Ok(chain)
    }

    /// What gives it to an engine.
    pub fn flags(&self) -> [&str; 4] {
        ["--tls-cert", &self.certificates, "--tls-key", &self.key]
    }

    fn write(&self, kind: KeyKind) -> Result<()> {
        let (certificates, key) = Intermediate::new()?.issue(HOST, kind)?;
        fs::write(&self.certificates, certificates)?;
        Ok(fs::write(&self.key, key)?)
    }
}

pub struct Intermediate {
    issuer: Issuer<'static, KeyPair>,
    pem: String,
}

impl Intermediate {
    pub fn new() -> Result<Self> {
        let root_key = KeyPair::generate_rsa_for(&PKCS_RSA_SHA256, RsaKeySize::_4096)?;
        let root = Issuer::new(authority("Example Security Research Group", "Root X1"), root_key);
        let key = KeyPair::generate_for(&PKCS_ECDSA_P384_SHA384)?;
        let params = issued_by("x1", authority("Example Trust", "E1"));
        Ok(Self { pem: params.signed_by(&key, &root)?.pem(), issuer: Issuer::new(params, key) })
    }

    /// Gives the chain and its key, in PEM.
    pub fn issue(&self, host: &str, kind: KeyKind) -> Result<(String, String)> {
        let key = match kind {
            KeyKind::EcdsaP256 => KeyPair::generate_for(&PKCS_ECDSA_P256_SHA256)?,
            KeyKind::Rsa2048 => KeyPair::generate_rsa_for(&PKCS_RSA_SHA256, RsaKeySize::_2048)?,
        };
        let leaf = issued_by("e1", leaf(host)?).signed_by(&key, &self.issuer)?;
        Ok((leaf.pem() + &self.pem, key.serialize_pem()))
    }
}

fn authority(organization: &str, name: &str) -> CertificateParams {
    let mut params = CertificateParams::default();
    params.distinguished_name = DistinguishedName::new();
    params.distinguished_name.push(DnType::CountryName, "US");
    params.distinguished_name.push(DnType::OrganizationName, organization);
    params.distinguished_name.push(DnType::CommonName, name);
    params.is_ca = IsCa::Ca(BasicConstraints::Constrained(0));
    params.key_usages = vec![KeyUsagePurpose::KeyCertSign, KeyUsagePurpose::CrlSign];
    params
}

fn leaf(host: &str) -> Result<CertificateParams> {
    let mut params = CertificateParams::new([host.to_owned(), format!("www.{host}")])?;
    params.distinguished_name.push(DnType::CommonName, host);
    params.is_ca = IsCa::ExplicitNoCa;
    let timestamps = der(OCTET_STRING, &with_length(&[timestamp(), timestamp()].concat()));
    params.custom_extensions.push(CustomExtension::from_oid_content(TIMESTAMPS, timestamps));
    Ok(params)
}

/// RFC 6962, section 3.2. Like a real one, it is mostly bytes that do not compress.
fn timestamp() -> Vec<u8> {
    let random = |bytes| (0..bytes).map(|_| fastrand::u8(..)).collect::<Vec<_>>();
    let version = vec![0];
    let log_and_time = random(32 + 8);
    let extensions = with_length(&[]);
    let sha256_with_ecdsa = vec![4, 3];
    let signature = with_length(&random(71));
    with_length(&[version, log_and_time, extensions, sha256_with_ecdsa, signature].concat())
}

fn with_length(content: &[u8]) -> Vec<u8> {
    [&(content.len() as u16).to_be_bytes(), content].concat()
}

/// Adds the extensions that a public authority puts in all that it signs.
fn issued_by(issuer: &str, mut params: CertificateParams) -> CertificateParams {
    params.use_authority_key_identifier_extension = true;
    params.key_usages.push(KeyUsagePurpose::DigitalSignature);
    params.extended_key_usages =
        vec![ExtendedKeyUsagePurpose::ServerAuth, ExtendedKeyUsagePurpose::ClientAuth];
    params.crl_distribution_points =
        vec![CrlDistributionPoint { uris: vec![format!("http://{issuer}.c.example/1.crl")] }];
    let location = der(URI, format!("http://{issuer}.i.example/").as_bytes());
    for (oid, entry) in
        [(AUTHORITY_ACCESS, [CA_ISSUERS, &location].concat()), (POLICIES, DOMAIN_VALIDATED.into())]
    {
        let list = der(SEQUENCE, &der(SEQUENCE, &entry));
        params.custom_extensions.push(CustomExtension::from_oid_content(oid, list));
    }
    params
}

fn der(tag: u8, content: &[u8]) -> Vec<u8> {
    let length = u8::try_from(content.len()).expect("every value here is short");
    let head: &[u8] = if length < 0x80 { &[tag, length] } else { &[tag, 0x81, length] };
    [head, content].concat()
}
