SET statement_timeout = 0;
SET lock_timeout = 0;
SET idle_in_transaction_session_timeout = 0;
SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
SELECT pg_catalog.set_config('search_path', '', false);
SET check_function_bodies = false;
SET xmloption = content;
SET client_min_messages = warning;
SET row_security = off;
CREATE SCHEMA toolpack;
SET default_tablespace = '';
SET default_table_access_method = heap;
CREATE TABLE toolpack.containers (
    number bigint NOT NULL,
    id text NOT NULL
);
ALTER TABLE toolpack.containers ALTER COLUMN number ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME toolpack.containers_number_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE toolpack.events (
    image bigint NOT NULL,
    seq bigint NOT NULL,
    "position" integer,
    at timestamp with time zone DEFAULT now() NOT NULL,
    body text NOT NULL
);
CREATE TABLE toolpack.format (
    version integer NOT NULL,
    feed uuid NOT NULL
);
CREATE TABLE toolpack.images (
    number bigint NOT NULL,
    id text NOT NULL,
    container_id text NOT NULL,
    session_id text NOT NULL,
    agent_id text,
    body text NOT NULL
);
ALTER TABLE toolpack.images ALTER COLUMN number ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME toolpack.images_number_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE toolpack.logs (
    session_id text NOT NULL,
    image bigint NOT NULL,
    writer bigint DEFAULT 0 NOT NULL,
    last_batch uuid,
    records integer DEFAULT 0 NOT NULL,
    events bigint DEFAULT 0 NOT NULL
);
CREATE TABLE toolpack.records (
    image bigint NOT NULL,
    seq integer NOT NULL,
    body text NOT NULL
);
INSERT INTO toolpack.containers OVERRIDING SYSTEM VALUE VALUES (1, 'shop');
INSERT INTO toolpack.format VALUES (4, '32b30b3f-1885-4f3b-bfdd-b42a32bbca93');
INSERT INTO toolpack.images OVERRIDING SYSTEM VALUE VALUES (1, 'img_29fe0c8112e1de768a8a2cb1c03886f1', 'shop', 'sess_bd5e1b75-35a6-4d94-bef4-5a01bffd88c1', 'clerk', '{"record":{"containerId":"shop","imageId":"img_29fe0c8112e1de768a8a2cb1c03886f1","sessionId":"sess_bd5e1b75-35a6-4d94-bef4-5a01bffd88c1","name":"Clerk","createdAt":1798717454419,"updatedAt":1798717454419},"agent":{"agentId":"clerk","lifecycle":"running"},"state":{"tool-search":[]},"activity":{"at":1798717454768}}');
INSERT INTO toolpack.logs VALUES ('sess_bd5e1b75-35a6-4d94-bef4-5a01bffd88c1', 1, 3, '430ef38c-661c-49c2-8469-8acc186e4269', 26, 40);
INSERT INTO toolpack.records VALUES (1, 1, '{"type":"queued","entry":{"role":"user","content":[{"type":"text","text":"Count the stock"}]},"context":{},"turnId":"msg_b00b45e0a4bd39795aedc892363118a1","at":1798717454490}');
INSERT INTO toolpack.records VALUES (1, 2, '{"type":"started","turnId":"msg_b00b45e0a4bd39795aedc892363118a1","at":1798717454507}');
INSERT INTO toolpack.records VALUES (1, 3, '{"type":"attempt","runId":"run_cfa021a4-d004-4dee-a34b-88c16b7bb206","purpose":"request","model":"scripted","turnId":"msg_b00b45e0a4bd39795aedc892363118a1","at":1798717454529}');
INSERT INTO toolpack.records VALUES (1, 4, '{"type":"attempted","runId":"run_cfa021a4-d004-4dee-a34b-88c16b7bb206","ending":"error","error":"Slow down","turnId":"msg_b00b45e0a4bd39795aedc892363118a1","at":1798717454530}');
INSERT INTO toolpack.records VALUES (1, 5, '{"type":"waiting","runId":"run_cfa021a4-d004-4dee-a34b-88c16b7bb206","reason":"Slow down","ms":20,"turnId":"msg_b00b45e0a4bd39795aedc892363118a1","at":1798717454531}');
INSERT INTO toolpack.records VALUES (1, 6, '{"type":"attempt","runId":"run_cfa021a4-d004-4dee-a34b-88c16b7bb206","purpose":"request","model":"scripted","turnId":"msg_b00b45e0a4bd39795aedc892363118a1","at":1798717454556}');
INSERT INTO toolpack.records VALUES (1, 7, '{"type":"attempted","runId":"run_cfa021a4-d004-4dee-a34b-88c16b7bb206","ending":"tool_calls","usage":{"inputTokens":10,"outputTokens":5},"turnId":"msg_b00b45e0a4bd39795aedc892363118a1","at":1798717454556}');
INSERT INTO toolpack.records VALUES (1, 8, '{"type":"entry","id":"msg_8442c4d2-60c2-49c2-b86d-d4cfd850d638","entry":{"role":"assistant","content":[{"type":"tool_call","id":"call_cbac510329414f4897e64761005abddf","name":"count","arguments":{}}],"provider":"scripted","model":"scripted"},"usage":{"inputTokens":10,"outputTokens":5},"duration":0.7278830000000198,"notesCalls":true,"turnId":"msg_b00b45e0a4bd39795aedc892363118a1","at":1798717454557}');
INSERT INTO toolpack.records VALUES (1, 9, '{"type":"began","callId":"call_cbac510329414f4897e64761005abddf","turnId":"msg_b00b45e0a4bd39795aedc892363118a1","at":1798717454563}');
INSERT INTO toolpack.records VALUES (1, 10, '{"type":"queued","entry":{"role":"user","content":[{"type":"text","text":"Only the crates"}]},"context":{},"steers":true,"turnId":"msg_c0407aa35b9bdd6bc26a9f8b8228879f","at":1798717454593}');
INSERT INTO toolpack.records VALUES (1, 11, '{"type":"entry","id":"msg_3fc143ea-f1f0-4499-b1ba-322cdf3a1f4d","entry":{"role":"tool","callId":"call_cbac510329414f4897e64761005abddf","name":"count","content":"No ledger","isError":false},"duration":100.37493800000004,"exitCode":3,"turnId":"msg_b00b45e0a4bd39795aedc892363118a1","at":1798717454661}');
INSERT INTO toolpack.records VALUES (1, 12, '{"type":"entry","id":"msg_c0407aa35b9bdd6bc26a9f8b8228879f","entry":{"role":"user","content":[{"type":"text","text":"Only the crates"}]},"steers":true,"turnId":"msg_b00b45e0a4bd39795aedc892363118a1","at":1798717454676}');
INSERT INTO toolpack.records VALUES (1, 13, '{"type":"attempt","runId":"run_cfa021a4-d004-4dee-a34b-88c16b7bb206","purpose":"request","model":"scripted","turnId":"msg_b00b45e0a4bd39795aedc892363118a1","at":1798717454679}');
INSERT INTO toolpack.records VALUES (1, 14, '{"type":"attempted","runId":"run_cfa021a4-d004-4dee-a34b-88c16b7bb206","ending":"error","error":"Down","turnId":"msg_b00b45e0a4bd39795aedc892363118a1","at":1798717454679}');
INSERT INTO toolpack.records VALUES (1, 15, '{"type":"attempted","runId":"run_cfa021a4-d004-4dee-a34b-88c16b7bb206","ending":"aborted","turnId":"msg_b00b45e0a4bd39795aedc892363118a1","at":1798717454681}');
INSERT INTO toolpack.records VALUES (1, 16, '{"type":"ended","status":"failed","error":{"name":"ProviderError","code":"PROVIDER_ERROR","message":"Down","statusCode":402},"usage":{"inputTokens":10,"outputTokens":5},"turnId":"msg_b00b45e0a4bd39795aedc892363118a1","at":1798717454697}');
INSERT INTO toolpack.records VALUES (1, 17, '{"type":"queued","entry":{"role":"user","content":[{"type":"text","text":"Try again."}]},"context":{},"isHidden":true,"turnId":"msg_8497e33796e3774ed0cd2a5a0db900d9","at":1798717454705}');
INSERT INTO toolpack.records VALUES (1, 18, '{"type":"started","turnId":"msg_8497e33796e3774ed0cd2a5a0db900d9","at":1798717454723}');
INSERT INTO toolpack.records VALUES (1, 19, '{"type":"attempt","runId":"run_d4054957-75d0-4bd4-887a-d2079a4a6f61","purpose":"request","model":"scripted","turnId":"msg_8497e33796e3774ed0cd2a5a0db900d9","at":1798717454729}');
INSERT INTO toolpack.records VALUES (1, 20, '{"type":"attempted","runId":"run_d4054957-75d0-4bd4-887a-d2079a4a6f61","ending":"length","usage":{"inputTokens":10,"outputTokens":5},"turnId":"msg_8497e33796e3774ed0cd2a5a0db900d9","at":1798717454729}');
INSERT INTO toolpack.records VALUES (1, 21, '{"type":"entry","id":"msg_e5b12f60-a55f-449c-935e-758aed820f49","entry":{"role":"assistant","content":[{"type":"text","text":"There are"}],"provider":"scripted","model":"scripted"},"usage":{"inputTokens":10,"outputTokens":5},"duration":0.21784700000000612,"turnId":"msg_8497e33796e3774ed0cd2a5a0db900d9","at":1798717454729}');
INSERT INTO toolpack.records VALUES (1, 22, '{"type":"ended","status":"completed","usage":{"inputTokens":10,"outputTokens":5},"shortfall":"max_tokens","turnId":"msg_8497e33796e3774ed0cd2a5a0db900d9","at":1798717454737}');
INSERT INTO toolpack.records VALUES (1, 23, '{"type":"queued","entry":{"role":"user","content":[{"type":"text","text":"/undo"}]},"context":{},"restore":"undo","turnId":"msg_acffe02762def3276ab629936fcc6618","at":1798717454749}');
INSERT INTO toolpack.records VALUES (1, 24, '{"type":"started","turnId":"msg_acffe02762def3276ab629936fcc6618","at":1798717454752}');
INSERT INTO toolpack.records VALUES (1, 25, '{"type":"entry","id":"msg_056a0154-64e9-4618-b071-695233b3010e","entry":{"role":"user","content":[{"type":"text","text":"I have undone your changes for \"Count the stock\".\nAs they were before: stock.txt"}]},"turnId":"msg_acffe02762def3276ab629936fcc6618","at":1798717454761}');
INSERT INTO toolpack.records VALUES (1, 26, '{"type":"ended","status":"completed","undone":{"request":"Count the stock","restored":["stock.txt"],"kept":[],"limits":[]},"usage":{"inputTokens":0,"outputTokens":0,"cost":0},"turnId":"msg_acffe02762def3276ab629936fcc6618","at":1798717454768}');
SELECT pg_catalog.setval('toolpack.containers_number_seq', 1, true);
SELECT pg_catalog.setval('toolpack.images_number_seq', 1, true);
ALTER TABLE ONLY toolpack.containers
    ADD CONSTRAINT containers_pkey PRIMARY KEY (id);
ALTER TABLE ONLY toolpack.events
    ADD CONSTRAINT events_pkey PRIMARY KEY (image, seq);
ALTER TABLE ONLY toolpack.images
    ADD CONSTRAINT images_id_key UNIQUE (id);
ALTER TABLE ONLY toolpack.images
    ADD CONSTRAINT images_pkey PRIMARY KEY (number);
ALTER TABLE ONLY toolpack.images
    ADD CONSTRAINT images_session_id_key UNIQUE (session_id);
ALTER TABLE ONLY toolpack.logs
    ADD CONSTRAINT logs_image_key UNIQUE (image);
ALTER TABLE ONLY toolpack.logs
    ADD CONSTRAINT logs_pkey PRIMARY KEY (session_id);
ALTER TABLE ONLY toolpack.records
    ADD CONSTRAINT records_pkey PRIMARY KEY (image, seq);
CREATE INDEX events_at_idx ON toolpack.events USING btree (at);
CREATE INDEX images_agent_id_idx ON toolpack.images USING btree (agent_id);
CREATE INDEX images_container_id_idx ON toolpack.images USING btree (container_id);
ALTER TABLE ONLY toolpack.events
    ADD CONSTRAINT events_image_fkey FOREIGN KEY (image) REFERENCES toolpack.images(number) ON DELETE CASCADE;
ALTER TABLE ONLY toolpack.images
    ADD CONSTRAINT images_container_id_fkey FOREIGN KEY (container_id) REFERENCES toolpack.containers(id);
ALTER TABLE ONLY toolpack.logs
    ADD CONSTRAINT logs_session_id_fkey FOREIGN KEY (session_id) REFERENCES toolpack.images(session_id) ON DELETE CASCADE;
ALTER TABLE ONLY toolpack.records
    ADD CONSTRAINT records_image_fkey FOREIGN KEY (image) REFERENCES toolpack.images(number) ON DELETE CASCADE;
